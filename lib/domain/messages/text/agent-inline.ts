import type { Token } from 'markdown-it';
import { type FileLinks, fileUrl, NAME, ownUrl } from './file-links.ts';
import { code, joined, plain } from './markdown.ts';

/** Where a line of an agent's Markdown stands. */
export interface Place {
  links?: FileLinks;
  isQuote?: boolean;
  /** In a table, a `|` ends the cell even inside a code span. */
  isCell?: boolean;
}

const MARKS: Record<string, string> = { strong: '**', em: '*', s: '~~' };
const LINE_BREAK = /^<br\s*\/?>$/i;
/** Other bots take a line that starts so for a command. */
const SLASH_COMMAND = /^\/[a-z][\w-]*(?= |$)/gim;

/** A paragraph, a heading or a cell. It links only to the repository's files, and shows other addresses as code. */
export function inertInline(tokens: Token[], place: Place): string {
  return joined(partsOf(tokens.values(), place))
    .trim()
    .replace(SLASH_COMMAND, (command) => code(command));
}

/** Takes tokens up to the end of the link that it is in. */
function partsOf(tokens: Iterator<Token>, place: Place): string[] {
  const parts: string[] = [];
  // Read apart, `@` and `me` would each look harmless.
  let words = '';
  for (let next = tokens.next(); !next.done && next.value.type !== 'link_close'; next = tokens.next()) {
    const token = next.value;
    if (token.type === 'text' || (token.type === 'html_inline' && !LINE_BREAK.test(token.content))) {
      words += token.content;
      continue;
    }
    parts.push(inertText(words, place), inertPart(token, tokens, place));
    words = '';
  }
  return [...parts, inertText(words, place)];
}

function inertPart(token: Token, rest: Iterator<Token>, place: Place): string {
  const unlinked = { ...place, links: undefined };
  switch (token.type) {
    case 'code_inline':
      return linked(inertCode(token.content, place), urlOf(token.content, place));
    case 'link_open':
      return inertLink(joined(partsOf(rest, unlinked)), String(token.attrGet('href')), place);
    case 'image':
      return inertLink(plain(token.content), String(token.attrGet('src')), place);
    case 'softbreak':
    case 'hardbreak':
      return place.isCell ? '<br>' : '\n';
    case 'html_inline':
      return place.isCell ? '<br>' : ' ';
    default:
      return MARKS[token.tag] ?? '';
  }
}

function inertText(text: string, place: Place): string {
  if (!place.links) return plain(text);
  const parts: string[] = [];
  let words = '';
  for (const word of text.split(NAME)) {
    // Without a dot or a slash, it is more likely a word than the file of that name.
    const url = /[./]/.test(word) && urlOf(word, place);
    if (url) parts.push(plain(words), linked(inertCode(word, place), url));
    words = url ? '' : words + word;
  }
  return joined([...parts, plain(words)]);
}

function inertLink(label: string, address: string, place: Place): string {
  const shown = inertCode(address, place);
  const url = urlOf(address, place);
  if (url) return linked(label || shown, url);
  return !label || label === shown ? shown : joined([label, ' (', shown, ')']);
}

function inertCode(text: string, { isCell }: Place): string {
  if (!isCell) return code(text);
  // Parsers differ on whether such a `|` can be escaped.
  return text.includes('\\|') ? plain(text) : code(text).replaceAll('|', '\\|');
}

function urlOf(name: string, { links }: Place): string | undefined {
  return links && (fileUrl(name, links) ?? ownUrl(name, links));
}

function linked(label: string, url: string | undefined): string {
  if (!url) return label;
  const percentEncoded = (character: string): string => `%${character.charCodeAt(0).toString(16)}`;
  return `[${label}](${url.replace(/[()|`\\&]/g, percentEncoded)})`;
}
