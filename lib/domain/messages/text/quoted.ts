import type { Token } from 'markdown-it';
import { BREAK, code, cut, fenced, list, plain } from './markdown.ts';
import { codeIn, isTable, proseParser } from './prose.ts';

const DEFAULT_BYTES = 6000;
const INERT_BLOCK =
  /^(?:(?:blockquote|paragraph|bullet_list|ordered_list|list_item)_(?:open|close)|fence|code_block)$/;
const LIVE_TEXT = /[@#]\w|:\/\/|\bwww\.|\bGH-\d/i;

const parse = proseParser();
/** Leaves an escaped character apart from the text, so that any bracket in the text is a live one. */
const parseBare = proseParser([
  'emphasis',
  'link',
  'image',
  'autolink',
  'html_inline',
  'reference',
  'text_join',
]);

/** An agent's Markdown as a quote that keeps its shape, and nothing that links, mentions or acts. */
export function quoted(markdown: string, maxBytes: number = DEFAULT_BYTES): string {
  const source = cut(markdown, maxBytes);
  const tokens = parse(source);
  const shaped = tokens && asQuote(blocksOf(tokens.values()).join('\n\n'));
  // Escaping can multiply a text's size, and the caller counts on twice at most.
  const fits = (quote: string): boolean => Buffer.byteLength(quote) <= Math.max(2 * maxBytes, 100);
  // Put together again, harmless parts can be read another way.
  const quote = shaped && (!fits(shaped) || isInert(shaped)) ? shaped : asQuote(fenced(source));
  return fits(quote) ? quote : quoted(markdown, Math.floor(maxBytes / 2));
}

function isInert(markdown: string): boolean {
  const tokens = parseBare(markdown);
  return !!tokens?.every(({ type, children }) => (children ? isInertLine(children) : INERT_BLOCK.test(type)));
}

function isInertLine(parts: Token[]): boolean {
  const words = parts.map(({ type, content }) => (type.startsWith('text') ? content : ' ')).join('');
  return (
    !LIVE_TEXT.test(words) && !parts.some(({ type, content }) => type === 'text' && /[[<]/.test(content))
  );
}

function asQuote(markdown: string): string {
  return `> ${markdown.replace(/\r\n?|\n/g, '\n> ')}`;
}

/** Takes tokens up to the end of the block that it is in. */
function blocksOf(tokens: Iterator<Token>): string[] {
  const blocks: string[] = [];
  for (let next = tokens.next(); !next.done && next.value.nesting >= 0; next = tokens.next())
    blocks.push(inertBlock(next.value, next.value.nesting > 0 ? blocksOf(tokens) : []));
  return blocks;
}

function inertBlock(token: Token, inside: string[]): string {
  switch (token.type) {
    case 'bullet_list_open':
      return list(inside);
    case 'ordered_list_open':
      return list(inside, (index) => `${(Number(token.attrGet('start') ?? 1) + index) % 1000}. `);
    case 'inline':
      return isTable(token.content)
        ? fenced(token.content)
        : (token.children ?? []).map(inertInline).join('').trim();
    case 'fence':
    case 'code_block':
      return fenced(codeIn(token));
    default:
      return token.nesting > 0 ? inside.join('\n\n') : BREAK + plain(codeIn(token)) + BREAK;
  }
}

function inertInline({ type, content }: Token): string {
  switch (type) {
    case 'text':
      return plain(content);
    case 'code_inline':
      return code(content);
    case 'strong_open':
    case 'strong_close':
      return '**';
    case 'em_open':
    case 'em_close':
      return '*';
    case 'softbreak':
    case 'hardbreak':
      return ' ';
    case 'html_inline':
      return BREAK + plain(content) + BREAK;
    default:
      // An end of a link, or an image. Without its marks, it must not run together with its neighbours.
      return BREAK;
  }
}
