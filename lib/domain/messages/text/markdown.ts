import type { Excerpt } from '../../outcome/excerpt.ts';

/** Unseen, and enough to keep GitHub from making a link or a mention. */
export const BREAK: string = '\u2060';

/** GitHub's parser takes no code span of more than 80 backticks, and counts a fence's only up to 255. */
const LONGEST_TICK_RUN = { span: 20, fence: 99 };

/** Someone else's text, inline: it cannot format, link, mention or close anything. */
export function plain(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\\`*_[\]<>&~|$]|^[-+#=]|[.)](?<=^\d+.)/g, '\\$&')
    .replace(/[@#](?=\S)|:(?=\/\/)|\bwww(?=\.)|\bGH(?=-\d)/gi, `$&${BREAK}`);
}

export function code(text: string): string {
  const oneLine = withShortTickRuns(text.replace(/\p{Cc}/gu, '␣'), LONGEST_TICK_RUN.span);
  const ticks = '`'.repeat(longestTickRun(oneLine) + 1);
  return ticks.length > 1 ? `${ticks} ${oneLine} ${ticks}` : `\`${oneLine || ' '}\``;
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

/** The first row is the heading. */
export function table([heading = [], ...rows]: string[][]): string {
  return [heading, heading.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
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
