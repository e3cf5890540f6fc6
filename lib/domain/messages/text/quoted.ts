import type { Token } from 'markdown-it';
import { inertInline, type Place } from './agent-inline.ts';
import { type FileLinks, ownUrl } from './file-links.ts';
import { cut, fenced, LIVE_TEXT, list, plain, table } from './markdown.ts';
import { codeIn, proseParser } from './prose.ts';

const DEFAULT_BYTES = 6000;
/** About 3,000 cells or paragraphs. More would hold up the event loop, and are shown as they were typed. */
const MAX_TOKENS = 10_000;
/** A longer number starts no item of a list. */
const MAX_ITEM_NUMBER = 999_999_999;
const CELL_END = /(?<!\\)\|/g;
const LANGUAGE = /^[\w+#.-]{1,30}(?=[\s,]|$)/;
/** GitHub does not highlight these, but draws or applies them. */
const ACTIVE_LANGUAGE = /^\.?(?:mermaid|mmd|geojson|topojson|stl|math|suggestion)$/i;
const ESCAPED_CHECKBOX = /^\\\[([ xX])\\\] /;
const HTML_COMMENT = /<!--.*?(?:-->|$)/gs;
const ALIGNMENTS: Record<string, string> = { 'text-align:center': ':-:', 'text-align:right': '--:' };

const parse = proseParser();
const parseBlocks = proseParser(['inline']);

/** A block's token, with the blocks in it. */
interface Block {
  token: Token;
  inside: Block[];
}

/** An agent's Markdown as a quote. See `agentMarkdown`. */
export function quoted(markdown: string, maxBytes: number = DEFAULT_BYTES, links?: FileLinks): string {
  return rewritten(markdown, maxBytes, { links, isQuote: true });
}

/**
 * An agent's Markdown with its shape, and with nothing that mentions, closes, loads or hides. It links only to
 * `links`. Of `markdown` it shows `maxBytes`, in at most twice as many. A code block may still hold any line.
 */
export function agentMarkdown(markdown: string, maxBytes: number = DEFAULT_BYTES, links?: FileLinks): string {
  return rewritten(markdown, maxBytes, { links });
}

function rewritten(markdown: string, maxBytes: number, place: Place): string {
  const { links, isQuote } = place;
  const framed = (text: string): string => (isQuote ? asQuote(text) : text);
  const source = cut(markdown, maxBytes);
  const outline = parseBlocks(source);
  const tokens = outline && outline.length <= MAX_TOKENS ? parse(withWholeCells(source, outline)) : undefined;
  const blocks = tokens && blocksOf(tokens.values()).map((block) => inertBlock(block, place));
  const shaped = blocks && framed(blocks.filter(Boolean).join('\n\n'));
  // Escapes and links can multiply a text's size.
  const fits = (text: string): boolean => Buffer.byteLength(text) <= Math.max(2 * maxBytes, 100);
  // Put together again, harmless parts can be read another way.
  const isUsable = shaped !== undefined && (!fits(shaped) || isInert(shaped, links));
  const text = isUsable ? shaped : framed(fenced(source));
  return fits(text) ? text : rewritten(markdown, links ? maxBytes : Math.floor(maxBytes / 2), { isQuote });
}

/** A `|` ends a cell even in code, as in `string | null`, and a row loses the cells that it then has too many. */
function withWholeCells(markdown: string, outline: Token[]): string {
  const lines = markdown.split(/\r\n?|\n/);
  const cellEnds = (line = ''): number => line.match(CELL_END)?.length ?? 0;
  for (const { type, map } of outline) {
    if (type !== 'table_open' || !map) continue;
    const usual = cellEnds(lines[map[0]]);
    for (const [index, row] of lines.slice(...map).entries()) {
      if (cellEnds(row) > usual)
        lines[map[0] + index] = row.replace(/`[^`]+`/g, (span) => span.replace(CELL_END, '\\|'));
    }
  }
  return lines.join('\n');
}

/** Takes tokens up to the end of the block that it is in. */
function blocksOf(tokens: Iterator<Token>): Block[] {
  const blocks: Block[] = [];
  for (let next = tokens.next(); !next.done && next.value.nesting >= 0; next = tokens.next())
    blocks.push({ token: next.value, inside: next.value.nesting > 0 ? blocksOf(tokens) : [] });
  return blocks;
}

function inertBlock({ token, inside }: Block, place: Place): string {
  const parts = (): string[] => inside.map((block) => inertBlock(block, place));
  switch (token.type) {
    case 'inline':
      return inertInline(token.children ?? [], place);
    case 'heading_open':
      return heading(Number(token.tag[1]), parts().join('').replaceAll('\n', ' '), place);
    case 'bullet_list_open':
      return list(parts());
    case 'ordered_list_open':
      return list(
        parts(),
        (index) => `${Math.min(Number(token.attrGet('start') ?? 1) + index, MAX_ITEM_NUMBER)}. `,
      );
    case 'list_item_open':
      return parts()
        .join(isLineOverList(inside) ? '\n' : '\n\n')
        .replace(ESCAPED_CHECKBOX, '[$1] ');
    case 'blockquote_open':
      return asQuote(parts().join('\n\n'));
    case 'table_open':
      return inertTable(inside, place);
    case 'fence':
    case 'code_block':
      return fenced(codeIn(token), languageOf(token));
    case 'html_block':
      return plain(token.content.replace(HTML_COMMENT, '').trim());
    case 'hr':
      return '***';
    default:
      return parts().join('\n\n');
  }
}

function asQuote(text: string): string {
  return `> ${text.replace(/\r\n?|\n/g, '\n> ')}`;
}

/** Within Lathe's own text, a real heading could pass for Lathe's verdict. */
function heading(level: number, text: string, { isQuote }: Place): string {
  return isQuote || /^\W*lathe/i.test(text) ? text && `**${text}**` : `${'#'.repeat(level)} ${text}`;
}

/** A blank line between those two would spread out the whole list. */
function isLineOverList([first, second, third]: Block[]): boolean {
  return Boolean(first?.token.hidden && second?.token.type.endsWith('list_open') && !third);
}

function inertTable(sections: Block[], place: Place): string {
  const rows = sections.flatMap(({ inside }) => inside);
  const rules = rows[0]?.inside.map(({ token }) => ALIGNMENTS[String(token.attrGet('style'))] ?? '---');
  return table(
    rows.map(({ inside }) => inside.map((cell) => inertBlock(cell, { ...place, isCell: true }))),
    rules,
  );
}

function languageOf({ info }: Token): string {
  const language = LANGUAGE.exec(info.trim())?.[0];
  return language && !ACTIVE_LANGUAGE.test(language) ? language : 'text';
}

function isInert(markdown: string, links: FileLinks | undefined): boolean {
  const isInertPart = (part: Token): boolean => {
    if (part.type === 'link_open') return Boolean(links && ownUrl(String(part.attrGet('href')), links));
    if (part.type === 'html_inline') return part.content === '<br>';
    return part.type !== 'image' && !(part.type === 'text' && LIVE_TEXT.test(part.content));
  };
  return !!parse(markdown)?.every(
    ({ type, children }) => children?.every(isInertPart) ?? type !== 'html_block',
  );
}
