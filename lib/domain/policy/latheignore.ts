import { UserError } from '../../util/user-error.ts';
import { SLOW_PATTERN } from './policy-names.ts';

const IF_MEANT = 'If the name really has one, write ? in its place.';

/** Gitignore syntax would take each of these, match nothing, and let through what the line was to keep out. */
const SLIPS: [RegExp, string][] = [
  [/[\0\uFFFD]/, 'is not UTF-8. Save the file as UTF-8.'],
  [/(?! )\s|[\p{Cf}\p{Cc}]/u, `has a tab, a special space or an invisible character. Retype it. ${IF_MEANT}`],
  [/^[！＃]|[／＊＼]/, `has a full-width sign. Type its ASCII form. ${IF_MEANT}`],
  [/[‘-‟–—]|^".*"$|^'.*'$/, `has quotes or a long dash. Write the path as it is. ${IF_MEANT}`],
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
    const slip = [...SLIPS, SLOW_PATTERN].find(([pattern]) => pattern.test(isComment(line) ? '' : line));
    if (slip) throw new UserError(`Line ${index + 1} of .latheignore on the base branch ${slip[1]}`);
  }
  return lines.join('\n');
}

/** In UTF-16 without a byte order mark, a first line can start with `#` too. */
function isComment(line: string): boolean {
  return line.startsWith('#') && !line.includes('\0');
}
