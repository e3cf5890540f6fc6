import { UserError } from '../../util/user-error.ts';
import { IF_MEANT, lookalikesInPath } from './lookalikes.ts';
import { SLOW_PATTERN } from './policy-names.ts';

/** Gitignore syntax would take each of these, match nothing, and let through what the line was to keep out. */
const MISTAKES: [RegExp, string][] = [
  [/[\0\uFFFD]/, 'is not UTF-8. Save the file as UTF-8.'],
  [
    lookalikesInPath('blank', /[\p{Cc}\u2028\u2029]/u),
    `has a tab, a special space or an invisible character. Retype it. ${IF_MEANT}`,
  ],
  [lookalikesInPath('wide'), `has a full-width sign. Type its ASCII form. ${IF_MEANT}`],
  [
    lookalikesInPath('mark', /^".*"$|^'.*'$/),
    `has quotes or a long dash. Write the path as it is. ${IF_MEANT}`,
  ],
  [/\\(?![ #!*?[\]\\])/, 'has a backslash. Separate folders with /.'],
  [/^!?\.\.?\//, 'starts with ./ or ../. Write the path from the root, as in /private/.'],
  [/ #/, 'has a comment after its pattern. Put the comment on a line of its own.'],
];

/** The file's patterns, one to a line. */
export function patternsIn(file: Uint8Array | undefined): string {
  const lines = new TextDecoder()
    .decode(file)
    .split(/\r\n?|\n/)
    // As in git, a space at the end stays if it is escaped.
    .map((line) => (line.endsWith('\\ ') ? line.trimStart() : line.trim()));
  for (const [index, line] of lines.entries()) {
    const mistake = [...MISTAKES, SLOW_PATTERN].find(([pattern]) =>
      pattern.test(isComment(line) ? '' : line),
    );
    if (mistake) throw new UserError(`Line ${index + 1} of .latheignore on the base branch ${mistake[1]}`);
  }
  return lines.join('\n');
}

/** In UTF-16 without a byte order mark, a first line can start with `#` too. */
function isComment(line: string): boolean {
  return line.startsWith('#') && !line.includes('\0');
}
