import { type Located, locateNodes, normalise, rewrite } from './markdown-ranges.ts';

const HTML_NOT_SHOWN = /<!--[\s\S]*?(?:-->|$)|<[!?][^>]*>?/g;
const HTML_TAG = /<(\/?[a-z][\w-]*)(?:"[^"]*"|'[^']*'|[^>"'])*(?:>|$)/gi;

export interface VisibleText {
  text: string;
  hadHiddenText: boolean;
}

/** Markdown without what GitHub does not show, where instructions could hide from the approver. */
export function visibleText(markdown: string): VisibleText {
  const source = normalise(markdown);
  const nodes = locateNodes(source);
  const usedLabels = new Set(
    nodes.flatMap(({ node }) => (node.type === 'linkReference' ? node.identifier : [])),
  );
  const shownFor = ({ node, start, end }: Located): string | undefined => {
    switch (node.type) {
      case 'html':
        // A bare tag stays, since people write `<Button>` and mean the word.
        return source.slice(start, end).replace(HTML_NOT_SHOWN, '').replace(HTML_TAG, '<$1>');
      case 'image':
      case 'imageReference':
        return '(image)';
      case 'definition':
        return usedLabels.has(node.identifier) ? `[${node.label}]: ${node.url}` : '';
      case 'link': {
        if (!node.title) return undefined;
        const label = source.slice(start + 1, node.children.at(-1)?.position?.end.offset ?? start + 1);
        return `[${visibleText(label).text}](${node.url})`;
      }
      default:
        return undefined;
    }
  };
  const hiding = nodes.filter((part) => shownFor(part) !== undefined);
  const text = rewrite(source, hiding, (part) => shownFor(part) ?? '');
  return { text: text.trim(), hadHiddenText: text !== markdown.replace(/\r\n?/g, '\n') };
}
