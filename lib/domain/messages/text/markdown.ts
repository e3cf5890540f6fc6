import type { Excerpt } from '../../outcome/excerpt.ts';

/** GitHub's parser takes no code span of more than 80 backticks, and counts a fence's only up to 255. */
const LONGEST_TICK_RUN = { span: 20, fence: 99 };

/** What GitHub makes a mention, a reference, a link or an alert of, however it is escaped. */
export const LIVE_TEXT: RegExp = /@[\w.-]|#\w|:\/\/|www\.|(?<![a-z])GH-\d|\[!\w/i;
/** Printable ASCII, up to what cannot be part of an address. */
const WORD = /([!#-;=?-_a-{}~]+)/;
const PUNCTUATED = /^([('[](?!!))?(.*?)([.,;:!?')\]]{0,3})$/;

/**
 * Someone else's text, inline: it cannot format, link, mention or close anything. What would is shown as code,
 * and so is the same when it is copied.
 */
export function plain(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .split(WORD)
    .map(inertWord)
    .join('')
    .replace(/^[-+#=]|[.)](?<=^\d+.)/, '\\$&');
}

function inertWord(word: string): string {
  if (!LIVE_TEXT.test(word)) return escaped(word);
  const [, before = '', core = '', after = ''] = PUNCTUATED.exec(word) ?? [];
  // As in Wikipedia's addresses, a bracket that closes one of its own is part of it.
  const own = /\([^()]*$/.test(core) && after.startsWith(')') ? ')' : '';
  return escaped(before) + code(core + own) + escaped(after.slice(own.length));
}

function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>&~|$]/g, '\\$&');
}

/** Joins parts of a line, so that code spans do not run together and a link does not become an image. */
export function joined(parts: string[]): string {
  return parts
    .filter(Boolean)
    .map((part, i, all) => (/``|!\[/.test(`${all[i - 1]?.at(-1)}${part[0]}`) ? ` ${part}` : part))
    .join('');
}

export function code(text: string): string {
  const oneLine = withShortTickRuns(text.replace(/\p{Cc}/gu, '␣'), LONGEST_TICK_RUN.span);
  const ticks = '`'.repeat(longestTickRun(oneLine) + 1);
  return ticks.length > 1 ? `${ticks} ${oneLine} ${ticks}` : `\`${oneLine || ' '}\``;
}

export function pathText(path: string): string {
  return code(cut(path, 150));
}

export function fenced(text: string, language = 'text'): string {
  const body = fenceable(text);
  const ticks = '`'.repeat(Math.max(3, longestTickRun(body) + 1));
  return `${ticks}${language}\n${body}\n${ticks}`;
}

/** The text as a fence shows it. */
export function fenceable(text: string): string {
  return withShortTickRuns(text, LONGEST_TICK_RUN.fence);
}

export function bullets<T>({ first, total }: Excerpt<T>, line: (item: T) => string): string {
  const more = total > first.length ? [`and ${total - first.length} more`] : [];
  return [...first.map(line), ...more].map((text) => `- ${text}`).join('\n');
}

/** An item's later lines are indented under its first. */
export function list(items: string[], mark: (index: number) => string = () => '- '): string {
  return items
    .map((item, i) => mark(i) + item.replaceAll('\n', `\n${' '.repeat(mark(i).length)}`))
    .join('\n');
}

/** The first row is the heading. `rules` align the columns. */
export function table([heading = [], ...rows]: string[][], rules?: string[]): string {
  return [heading, rules ?? heading.map(() => '---'), ...rows]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** GitHub's limits count bytes. Cut a text before it is fenced, or the cut would open the fence. */
export function cut(text: string, maxBytes: number, notice = '…'): string {
  // No character takes more than three bytes for each of its code units.
  if (3 * text.length <= maxBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  return read === text.length ? text : text.slice(0, read) + notice;
}

export function oneLine(text: string): string {
  return cut(text.replace(/\s+/g, ' '), 300);
}

function withShortTickRuns(text: string, longest: number): string {
  return text.replace(/`+/g, (ticks) => (ticks.length > longest ? `(${ticks.length} backticks)` : ticks));
}

function longestTickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
