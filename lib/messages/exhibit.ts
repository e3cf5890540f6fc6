import { fenceable } from './markdown.ts';

/** With the words around it, this fits a comment and a check run's page. */
export const EXHIBIT_BYTES = 48_000;

const UNDRAWN = /(?![\n\t])[\p{Default_Ignorable_Code_Point}\p{Cc}\u2028\u2029]/gu;

/** A diff with nothing in it unseen, if it is small enough to be shown whole for approval. */
export function exhibitOf(diff: string): string | undefined {
  const named = (character: string): string =>
    character === '\r' ? '␍' : `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`;
  const shown = fenceable(diff.slice(0, EXHIBIT_BYTES + 1)).replace(UNDRAWN, named);
  return diff.length <= EXHIBIT_BYTES && Buffer.byteLength(shown) <= EXHIBIT_BYTES ? shown : undefined;
}
