const ALIKE = 0.75;

/** By their runs of three characters, which needs no spaces between words. */
export function areAlike(one: string, other: string): boolean {
  const [ours, theirs] = [trigramsOf(one), trigramsOf(other)];
  const shared = [...ours].filter((trigram) => theirs.has(trigram)).length;
  return one === other || shared / (ours.size + theirs.size - shared) >= ALIKE;
}

/** For finding a quotation, however its lines were broken. */
export function collapseSpaces(text: string): string {
  return text.normalize().replace(/\s+/g, ' ').trim();
}

function trigramsOf(text: string): Set<string> {
  const letters = [
    ...text
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, ''),
  ];
  return new Set(letters.slice(2).map((last, i) => `${letters[i]}${letters[i + 1]}${last}`));
}
