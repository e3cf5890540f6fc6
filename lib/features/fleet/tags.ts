const TAG_LIMITS = { count: 50, keyBytes: 64, valueBytes: 256 };

/** In an operation, the value of a tag that is to go. No tag can have it. */
export const REMOVED = '';

const REPOSITORY = /^[\w-]+\/(?!\.\.?$)[\w.-]+$/;
const ONE_LINE = /^\P{C}+$/u;

export function mergeTags(
  tags: Record<string, string>,
  changes: Record<string, string>,
): Record<string, string> {
  return Object.fromEntries(Object.entries({ ...tags, ...changes }).filter(([, value]) => value !== REMOVED));
}

/** A sentence that says why a Sprite cannot have these tags, if it cannot. */
export function tagsProblem(tags: Record<string, string>): string | undefined {
  const { count, keyBytes, valueBytes } = TAG_LIMITS;
  const entries = Object.entries(tags);
  if (entries.length > count) return `A Sprite can have at most ${count} tags.`;
  for (const [key, value] of entries) {
    if (!fits(key, keyBytes)) return `A tag's name must be one line of 1 to ${keyBytes} bytes.`;
    if (!fits(value, valueBytes))
      return `The tag ${key} must be one line of 1 to ${valueBytes} bytes, or null to remove it.`;
  }
  return tags.repo === undefined || REPOSITORY.test(tags.repo)
    ? undefined
    : 'The tag repo must have the form owner/name.';
}

function fits(text: string, bytes: number): boolean {
  return ONE_LINE.test(text) && Buffer.byteLength(text) <= bytes;
}
