import { codePoint } from './policy-problem.ts';

/** What phones, word processors and input methods put in place of YAML's own punctuation. */
const LOOKALIKES = [
  { pattern: /[\u00a0\u202f]/, name: 'a no-break space', mend: 'Type an ordinary space' },
  { pattern: /\u3000/, name: 'a full-width space', mend: 'Type an ordinary space' },
  { pattern: /(?! )\p{Zs}/u, name: 'a special space', mend: 'Type an ordinary space' },
  { pattern: /\p{Cf}/u, name: 'an invisible character', mend: 'Delete it' },
  { pattern: /[‘-‟«»「」]/, name: 'a curly quote', mend: 'Type a straight quote' },
  { pattern: /[‐-―−•]|^[ー・]/, name: 'a dash or bullet that is not a hyphen', mend: 'Type a hyphen (-)' },
  { pattern: /[！-～、]/, name: 'a full-width character', mend: 'Type its ASCII form' },
];

export interface Lookalike {
  index: number;
  /** Such as `a curly quote (U+201C)`. */
  name: string;
  mend: string;
}

export function findLookalike(text: string): Lookalike | undefined {
  for (const { pattern, name, mend } of LOOKALIKES) {
    const match = pattern.exec(text);
    if (match) return { index: match.index, name: `${name} (${codePoint(match[0])})`, mend };
  }
  return undefined;
}
