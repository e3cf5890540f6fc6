import { codePoint } from './policy-problem.ts';

export const IF_MEANT = 'If the name really has one, write ? in its place.';

/** `inPath` is the part of `pattern` that a real file's name is unlikely to have, where that is not all of it. */
type Lookalike = {
  kind: 'blank' | 'mark' | 'wide';
  pattern: RegExp;
  inPath?: RegExp;
  name: string;
  fix: string;
};

/** What phones, word processors and input methods put in place of ASCII punctuation. */
const LOOKALIKES: Lookalike[] = [
  { kind: 'blank', pattern: /[\u00a0\u202f]/, name: 'a no-break space', fix: 'Type an ordinary space' },
  { kind: 'blank', pattern: /\u3000/, name: 'a full-width space', fix: 'Type an ordinary space' },
  { kind: 'blank', pattern: /(?! )\p{Zs}/u, name: 'a special space', fix: 'Type an ordinary space' },
  { kind: 'blank', pattern: /\p{Cf}/u, name: 'an invisible character', fix: 'Delete it' },
  {
    kind: 'mark',
    pattern: /[‘-‟«»「」]/,
    inPath: /[‘-‟]/,
    name: 'a curly quote',
    fix: 'Type a straight quote',
  },
  {
    kind: 'mark',
    pattern: /[‐-―−•]|^[ー・]/,
    inPath: /[–—]/,
    name: 'a dash or bullet that is not a hyphen',
    fix: 'Type a hyphen (-)',
  },
  {
    kind: 'wide',
    pattern: /[！-～、]/,
    inPath: /^[！＃]|[／＊＼]/,
    name: 'a full-width character',
    fix: 'Type its ASCII form',
  },
];

/** `name` is such as `a curly quote (U+201C)`. */
export function findLookalike(text: string): { index: number; name: string; fix: string } | undefined {
  for (const { pattern, name, fix } of LOOKALIKES) {
    const match = pattern.exec(text);
    if (match) return { index: match.index, name: `${name} (${codePoint(match[0])})`, fix };
  }
  return undefined;
}

/** Matches the look-alikes of one kind in a path, and whatever `others` match. */
export function lookalikesInPath(kind: Lookalike['kind'], ...others: RegExp[]): RegExp {
  const own = LOOKALIKES.filter((each) => each.kind === kind).map(({ pattern, inPath }) => inPath ?? pattern);
  return new RegExp([...own, ...others].map(({ source }) => source).join('|'), 'u');
}
