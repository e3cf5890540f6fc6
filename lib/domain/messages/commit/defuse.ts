// A commit message is not Markdown, so nothing in it can be escaped. What would act is reworded instead.

const KEYWORD = '(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)';
const REFERENCE = String.raw`(?:[\w./-]{0,150}#0*[1-9]|GH-\d|[\w.:/-]{1,250}/(?:issues|pull)/\d)`;
const MARKUP = '[*_~`([<]{0,4}';
const CLOSING = new RegExp(
  String.raw`(?<![a-z])${KEYWORD}(?![a-z\d./-])[*_~\`]{0,4}(?:\s*:[*_~\`]{0,4})?\s*(?=${MARKUP}${REFERENCE})`,
  'gi',
);
const CLOSING_FOOTER = new RegExp(String.raw`^${KEYWORD}:? +(?=${REFERENCE}\d*\.?$)`, 'gim');

/** Each service has a spelling of its own: `[skip ci]`, `[no-ci]`, `[CF-Pages-Skip]`, `[skip azurepipelines]`. */
const SKIP_MARK =
  /\[((?:[\w\s,:-]{0,30}[\s_,:-]skip|skip(?=[\s_,:-]))(?:[\s_,:-][\w\s,:-]{0,30})?|\s?(?:no|skip)[\s_-]?ci\s?|ciskip)\]/gi;
const AZURE_SKIP_MARK = /\*{3}(NO_CI)\*{3}/gi;

/** Trailers that vouch for someone, speak for Lathe, or tell CI or a release tool what to do. */
const RESERVED = [
  '(?:[a-z]{1,20}-){0,3}(?:[a-z]{1,20}ed|off)-by|on-behalf-of',
  'lathe-(?:run|proposal)',
  '(?:skip|request)-checks|release-as',
].join('|');
const RESERVED_LINE = new RegExp(String.raw`^\s*(${RESERVED})\s*:`, 'i');
const RESERVED_WORD = new RegExp(String.raw`(?<![a-z])(${RESERVED})[\s:]*:`, 'gi');

const MENTION = /(?<!\w)@[a-z\d][\w-]*(?:[/@][\w.-]*\w)*(?:\(\))?/i;
const SPAN_OR_MENTION = new RegExp(`\`[^\`]+\`|\`|${MENTION.source}`, 'gi');

/** Text that closes no issue but `ownIssue`, skips no CI and has no reserved trailer. */
export function defused(text: string, ownIssue?: string): string {
  const inert = text.replace(RESERVED_WORD, '$1').replace(SKIP_MARK, '($1)').replace(AZURE_SKIP_MARK, '($1)');
  return reworded(inert, CLOSING, ownIssue, (keyword) => `${keyword}${/\s$/.test(keyword) ? '' : ' '}issue `);
}

/** The same for a body, in which a line that only closes an issue comes to refer to it. */
export function defusedBody(text: string, ownIssue?: string): string {
  return defused(
    reworded(text, CLOSING_FOOTER, ownIssue, () => 'Refs: '),
    ownIssue,
  );
}

function reworded(
  text: string,
  closing: RegExp,
  ownIssue: string | undefined,
  reword: (keyword: string) => string,
): string {
  return text.replace(closing, (keyword: string, at: number) => {
    const issue = /^#(\d+)\b/.exec(text.slice(at + keyword.length))?.[1];
    return issue && issue === ownIssue ? keyword : reword(keyword);
  });
}

/** In a commit, only single backticks on one line keep `@name` from being a mention. A fence does not. */
export function withoutMentions(text: string): string {
  const inCode = (part: string): string => (part === '`' ? "'" : part.startsWith('`') ? part : `\`${part}\``);
  return text.replace(/^.+$/gm, (line) =>
    MENTION.test(line) ? line.replace(SPAN_OR_MENTION, inCode) : line,
  );
}

/** The name of the reserved trailer that a line is, if it is one. */
export function reservedTrailer(line: string): string | undefined {
  return RESERVED_LINE.exec(line)?.[1];
}
