import { codePoint } from './policy-problem.ts';

export const IF_MEANT = 'If the name really has one, write ? in its place.';

type Kind = 'blank' | 'mark' | 'wide';

/**
 * What phones, word processors and input methods put in place of ASCII punctuation. Real file names have some
 * of these, and then `inPath` is the part of the pattern that is a mistake there too.
 */
const LOOKALIKES: [kind: Kind, pattern: RegExp, name: string, fix: string, inPath?: RegExp][] = [
  ['blank', /[\u00a0\u202f]/, 'a no-break space', 'Type an ordinary space'],
  ['blank', /\u3000/, 'a full-width space', 'Type an ordinary space'],
  ['blank', /(?! )\p{Zs}/u, 'a special space', 'Type an ordinary space'],
  ['blank', /\p{Cf}/u, 'an invisible character', 'Delete it'],
  ['mark', /[‘-‟«»「」]/, 'a curly quote', 'Type a straight quote', /[‘-‟]/],
  ['mark', /[‐-―−•]|^[ー・]/, 'a dash or bullet that is not a hyphen', 'Type a hyphen (-)', /[–—]/],
  ['wide', /[！-～、]/, 'a full-width character', 'Type its ASCII form', /^[！＃]|[／＊＼]/],
];

/** `name` is such as `a curly quote (U+201C)`. */
export function findLookalike(text: string): { index: number; name: string; fix: string } | undefined {
  for (const [, pattern, name, fix] of LOOKALIKES) {
    const match = pattern.exec(text);
    if (match) return { index: match.index, name: `${name} (${codePoint(match[0])})`, fix };
  }
  return undefined;
}

/** Matches the look-alikes of one kind in a path, and whatever `others` match. */
export function lookalikesInPath(kind: Kind, ...others: RegExp[]): RegExp {
  const own = LOOKALIKES.flatMap(([its, pattern, , , inPath = pattern]) => (its === kind ? inPath : []));
  return new RegExp([...own, ...others].map(({ source }) => source).join('|'), 'u');
}
