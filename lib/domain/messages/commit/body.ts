import { LONGEST_LINE } from './style.ts';

const WIDTH = 72;

/** A line must not come to start with `#`, which git drops, nor with what release tools take for a footer. */
const WORD = /(?:`[^`]{1,60}`|\S)+(?: +(?=#|breaking[ -]change)\S+)*/gi;
const INDENT = /^ {0,16}(?:[-*+] +|\d{1,3}[.)] +)?/;
const FOOTER = /^(?:(?:BREAKING[ -]CHANGE|Refs): |\w+ #\d+$)/;
const TRAILER = /^[\w-]+: \S/;
/** For git, a message ends at such a line, and a patch begins. */
const DIVIDER = /^(?=---|diff -|Index: |# -+ >8)/gm;

/** Keeps its author's line breaks, and adds those that commitlint and `git log` want. */
export function laidOut(body: string): string {
  const lines = body.split('\n').map((line) => line.replaceAll('\t', '    ').trimEnd());
  const spaced = lines.flatMap((line, i) => {
    const before = lines[i - 1];
    return before && FOOTER.test(line) && !FOOTER.test(before) && !TRAILER.test(before) ? ['', line] : line;
  });
  return spaced
    .flatMap((line, i) => {
      const isWholeParagraph = !spaced[i - 1] && !spaced[i + 1] && !TRAILER.test(line);
      return line.length > (isWholeParagraph ? WIDTH : LONGEST_LINE - 1) ? wrapped(line) : line;
    })
    .join('\n')
    .replace(DIVIDER, ' ')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+|\n+$/g, '');
}

/** Git reads trailers only from the last paragraph, so more of them must join it. */
export function endsInTrailers(body: string): boolean {
  const lines = body.split('\n\n').at(-1)?.split('\n') ?? [];
  return lines.every((line) => TRAILER.test(line));
}

function wrapped(line: string): string[] {
  const [lead = ''] = INDENT.exec(line) ?? [];
  const hanging = ' '.repeat(lead.length < 20 ? lead.length : 0);
  const lines: string[] = [];
  for (const word of line.slice(lead.length).match(WORD)?.flatMap(pieces) ?? []) {
    const last = lines.at(-1);
    if (last && last.length + 1 + word.length <= WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push((last ? hanging : lead.replace(/ {20,}$/, ' ')) + word);
  }
  return lines;
}

/** Some scripts have no spaces. An address stays whole, which commitlint allows. */
function pieces(word: string): string[] {
  if (word.length < LONGEST_LINE - 24 || /\bhttps?:\/\/\S/.test(word)) return [word];
  return word.match(/.{1,71}(?![\uDC00-\uDFFF])/g) ?? [];
}
