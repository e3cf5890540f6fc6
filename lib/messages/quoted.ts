import type { Nodes } from 'mdast';
import { locateNodes, parseProse, TABLE_RULE } from '../commands/markdown-ranges.ts';
import { BREAK, code, cut, fenced, plain } from './markdown.ts';

const DEFAULT_BYTES = 6000;
const INERT_NODES = ['root', 'blockquote', 'paragraph', 'list', 'listItem', 'code', 'inlineCode'];
const LIVE_TEXT = /[@#]\w|:\/\/|\bwww\.|\bGH-\d/i;

/** An agent's Markdown as a quote that keeps its shape, and nothing that links, mentions or acts. */
export function quoted(markdown: string, maxBytes: number = DEFAULT_BYTES): string {
  const source = cut(markdown, maxBytes);
  const shaped = asQuote(inertOf(source));
  // Put together again, harmless parts can be read another way.
  const quote = isInert(shaped) ? shaped : asQuote(fenced(source));
  // Escaping can multiply a text's size, and the caller counts on twice at most.
  return Buffer.byteLength(quote) <= Math.max(2 * maxBytes, 100)
    ? quote
    : quoted(markdown, Math.floor(maxBytes / 2));
}

function isInert(markdown: string): boolean {
  return locateNodes(markdown).every(({ node }) =>
    node.type === 'text' ? !LIVE_TEXT.test(node.value) : INERT_NODES.includes(node.type),
  );
}

function asQuote(markdown: string): string {
  return `> ${markdown.replace(/\r\n?|\n/g, '\n> ')}`;
}

function inertOf(source: string): string {
  function inside(node: Nodes, between = ''): string {
    if ('children' in node) return node.children.map(inert).join(between);
    return 'value' in node ? plain(node.value) : '';
  }

  function inert(node: Nodes): string {
    switch (node.type) {
      case 'root':
      case 'blockquote':
        return inside(node, '\n\n');
      case 'list':
        return node.children
          .map((item, index) => {
            const bullet = node.ordered ? `${((node.start ?? 1) + index) % 1000}. ` : '- ';
            return bullet + inside(item, '\n\n').replaceAll('\n', `\n${' '.repeat(bullet.length)}`);
          })
          .join('\n');
      case 'paragraph':
      case 'heading': {
        const typed = source.slice(node.position?.start.offset, node.position?.end.offset);
        return TABLE_RULE.test(typed) ? fenced(typed) : inside(node).trim();
      }
      case 'code':
        return fenced(node.value);
      case 'inlineCode':
        return code(node.value);
      case 'strong':
        return `**${inside(node)}**`;
      case 'emphasis':
        return `*${inside(node)}*`;
      case 'text':
        return inside(node);
      case 'break':
        return ' ';
      default:
        // A link, an image or HTML. Without its marks, it must not run together with its neighbours.
        return BREAK + inside(node) + BREAK;
    }
  }

  return inert(parseProse(source));
}
