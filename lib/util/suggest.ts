import { closest, distance } from 'fastest-levenshtein';

/** The known word that a typo, or the start of a word, was meant as. */
export function suggest(typed: string, known: readonly string[]): string | undefined {
  const nearest = closest(typed, known);
  if (distance(typed, nearest) <= 2) return nearest;
  return typed.length > 2 ? known.find((word) => word.startsWith(typed)) : undefined;
}
