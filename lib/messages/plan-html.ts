import type { Nodes } from 'mdast';
import { parseProse, TABLE_RULE } from '../commands/markdown-ranges.ts';
import { revealed } from './plan.ts';

const MAX_DEPTH = 20;

/** Safe in an element and in a quoted attribute. */
export function escaped(text: string): string {
  return revealed(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** An agent's Markdown in a few elements of form. A link, an image or HTML is shown as it was typed. */
export function proseHtml(markdown: string): string {
  function render(node: Nodes, depth: number): string {
    const typed = (): string => markdown.slice(node.position?.start.offset, node.position?.end.offset);
    const inside = (): string =>
      'children' in node ? node.children.map((child) => render(child, depth + 1)).join('') : '';
    if (depth > MAX_DEPTH) return escaped(typed());
    switch (node.type) {
      case 'root':
        return inside();
      case 'paragraph':
        return TABLE_RULE.test(typed())
          ? `<pre><code>${escaped(typed())}</code></pre>`
          : `<p>${inside()}</p>`;
      // As a heading, it could pass for a section of the page's own.
      case 'heading':
        return `<p><strong>${inside()}</strong></p>`;
      case 'blockquote':
        return `<blockquote>${inside()}</blockquote>`;
      case 'list':
        return node.ordered ? `<ol start="${node.start ?? 1}">${inside()}</ol>` : `<ul>${inside()}</ul>`;
      case 'listItem':
        return `<li>${inside()}</li>`;
      case 'strong':
        return `<strong>${inside()}</strong>`;
      case 'emphasis':
        return `<em>${inside()}</em>`;
      case 'code':
        return `<pre><code>${escaped(node.value)}</code></pre>`;
      case 'inlineCode':
        return `<code>${escaped(node.value)}</code>`;
      case 'text':
        return escaped(node.value);
      case 'break':
        return '<br>';
      default:
        return escaped(typed());
    }
  }

  return render(parseProse(markdown), 0);
}

/** A line of the agent's text. Only its code spans keep their form. */
export function lineHtml(text: string): string {
  return escaped(text).replace(/`([^`\n]+)`/g, '<code>$1</code>');
}
