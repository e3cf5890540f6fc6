import type { Excerpt } from '../outcome/excerpt.ts';

/** Unseen, and enough to keep GitHub from making a link or a mention. */
export const BREAK: string = '\u2060';

/** Someone else's text, inline: it cannot format, link, mention or close anything. */
export function plain(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\\`*_[\]<>&~|$]|^[-+#=]|(?<=^\d+)[.)]/g, '\\$&')
    .replace(/[@#](?=\S)|:(?=\/\/)|\bwww(?=\.)|\bGH(?=-\d)/gi, `$&${BREAK}`);
}

export function code(text: string): string {
  const oneLine = text.replace(/\p{Cc}/gu, '␣');
  const ticks = '`'.repeat(longestTickRun(oneLine) + 1);
  return ticks.length > 1 ? `${ticks} ${oneLine} ${ticks}` : `\`${oneLine || ' '}\``;
}

export function fenced(text: string, language = 'text'): string {
  const ticks = '`'.repeat(Math.max(3, longestTickRun(text) + 1));
  return `${ticks}${language}\n${text}\n${ticks}`;
}

export function bullets<T>({ first, total }: Excerpt<T>, line: (item: T) => string): string {
  const more = total > first.length ? [`and ${total - first.length} more`] : [];
  return [...first.map(line), ...more].map((text) => `- ${text}`).join('\n');
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** GitHub's limits count bytes. Cut a text before it is fenced, or the cut would open the fence. */
export function cut(text: string, maxBytes: number, notice = '…'): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  return read === text.length ? text : text.slice(0, read) + notice;
}

export function oneLine(text: string): string {
  return cut(text.replace(/\s+/g, ' '), 300);
}

function longestTickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
