import MarkdownIt, { type MarkdownItOptions, type Token } from 'markdown-it';

/** The parser drops whatever lies deeper. A list takes two levels. */
const OPTIONS = { maxNesting: 20 } satisfies MarkdownItOptions;

/**
 * A parser of GitHub's Markdown without some of its rules, for texts that Lathe shows. It takes linear time, so it
 * may run on the event loop, but it does not tell where in a line a thing stands, as reading a command needs.
 * It gives undefined for a text that is nested too deeply to be read whole.
 */
export function proseParser(without: string[] = []): (markdown: string) => Token[] | undefined {
  const parser = new MarkdownIt('commonmark', OPTIONS).enable(['table', 'strikethrough']).disable(without);
  // A link is a link to GitHub, whatever its scheme.
  parser.validateLink = () => true;
  // An address is shown, and so stays as it was typed.
  parser.normalizeLink = parser.normalizeLinkText = (address) => address;
  return (markdown) => {
    const tokens = parser.parse(markdown, {});
    return tokens.some(({ level, nesting }) => level + nesting >= OPTIONS.maxNesting) ? undefined : tokens;
  };
}

/** Of a code block, without the end of its last line. */
export function codeIn({ content }: Token): string {
  return content.replace(/\n$/, '');
}
