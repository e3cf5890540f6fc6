import type { Token } from 'markdown-it';
import { codeIn, proseParser } from '../text/prose.ts';
import { revealed } from './plan.ts';

const parse = proseParser(['link', 'image', 'autolink', 'reference', 'html_inline', 'html_block']);

/** Safe in an element and in a quoted attribute. */
export function escaped(text: string): string {
  return revealed(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** An agent's Markdown in a few elements of form. A link, an image or HTML is shown as it was typed. */
export function proseHtml(markdown: string): string {
  return parse(markdown)?.map(render).join('') ?? preformatted(markdown);
}

function render(token: Token, index: number, tokens: Token[]): string {
  switch (token.type) {
    case 'inline': {
      const inside = (token.children ?? []).map(render).join('');
      // As a heading, it could pass for a section of the page's own.
      return tokens[index - 1]?.type === 'heading_open'
        ? `<p><strong>${inside}</strong></p>`
        : `<p>${inside}</p>`;
    }
    case 'paragraph_open':
    case 'paragraph_close':
    case 'heading_open':
    case 'heading_close':
      return '';
    case 'ordered_list_open':
      return `<ol start="${Number(token.attrGet('start') ?? 1)}">`;
    case 'fence':
    case 'code_block':
      return preformatted(codeIn(token));
    case 'code_inline':
      return `<code>${escaped(token.content)}</code>`;
    case 'softbreak':
      return '\n';
    case 'hardbreak':
      return '<br>';
    case 'hr':
      return escaped(token.markup);
    default:
      // What opens or closes here is a quote, a list, a table, a part of one, or emphasis.
      return token.nesting === 0 ? escaped(token.content) : `<${token.nesting < 0 ? '/' : ''}${token.tag}>`;
  }
}

function preformatted(text: string): string {
  return `<pre><code>${escaped(text)}</code></pre>`;
}

/** A line of the agent's text. Only its code spans keep their form. */
export function lineHtml(text: string): string {
  return escaped(text).replace(/`([^`\n]+)`/g, '<code>$1</code>');
}
