import MarkdownIt, { type MarkdownItOptions, type StateInline, type Token } from 'markdown-it';

/** The parser drops whatever lies deeper. A list takes two levels. */
const OPTIONS = { maxNesting: 20 } satisfies MarkdownItOptions;
/** An address after its scheme, or a name such as `__init__.py`. Read as emphasis, it would lose its underscores. */
const VERBATIM = /:\/\/[\w./:?=&%#+~@-]{0,2000}[\w/]|__[a-z]{1,30}__(?=\.[a-z])/y;

/**
 * A parser of GitHub's Markdown without some of its rules, for texts that Lathe shows. It takes linear time, so it
 * may run on the event loop, but it does not tell where in a line a thing stands, as reading a command needs.
 * It gives undefined for a text that is nested too deeply to be read whole.
 */
export function proseParser(without: string[] = []): (markdown: string) => Token[] | undefined {
  const parser = new MarkdownIt('commonmark', OPTIONS).enable(['table', 'strikethrough']).disable(without);
  parser.inline.ruler.after('text', 'verbatim', takeVerbatim);
  // A link is a link to GitHub, whatever its scheme.
  parser.validateLink = () => true;
  // An address is shown, and so stays as it was typed.
  parser.normalizeLink = parser.normalizeLinkText = (address) => address;
  return (markdown) => {
    const tokens = parser.parse(markdown, {});
    return tokens.some(({ level, nesting }) => level + nesting >= OPTIONS.maxNesting) ? undefined : tokens;
  };
}

function takeVerbatim(state: StateInline, isSilent: boolean): boolean {
  VERBATIM.lastIndex = state.pos;
  const text = VERBATIM.exec(state.src)?.[0];
  if (!text) return false;
  if (!isSilent) state.pending += text;
  state.pos += text.length;
  return true;
}

/** Of a code block, without the end of its last line. */
export function codeIn({ content }: Token): string {
  return content.replace(/\n$/, '');
}
