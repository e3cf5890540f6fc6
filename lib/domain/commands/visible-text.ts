import type { Nodes } from 'mdast';
import { type Located, locateNodes, normalise, rewrite } from './markdown-ranges.ts';

const HTML_NOT_SHOWN = /<!--[\s\S]*?(?:-->|$)|<[!?][^>]*>?/g;
/** As a browser reads them. Any part may run to the end, so a match never fails and nothing is read twice. */
const SPACE = '\\t\\n\\f\\r ';
const VALUE = `"[^"]*"?|'[^']*'?|[^${SPACE}>]*`;
const ATTRIBUTE = `[^${SPACE}/>][^${SPACE}/>=]*(?:[${SPACE}]*=[${SPACE}]*(?:${VALUE}))?`;
const HTML_TAG = new RegExp(`<(/?[a-z][\\w-]*)[^${SPACE}/>]*(?:[${SPACE}/]+|${ATTRIBUTE})*>?`, 'gi');
const AFTER_LANGUAGE = /^([`~]+[ \t]*\S*).*/;

export interface VisibleText {
  text: string;
  hadHiddenText: boolean;
}

/** Markdown without what GitHub does not show, where instructions could hide from the approver. */
export function visibleText(markdown: string): VisibleText {
  const source = normalise(markdown);
  const nodes = locateNodes(source, { gfm: true });
  const all = nodes.map(({ node }) => node);
  // Reversed, since the first of two definitions counts.
  const urls = new Map(
    all
      .flatMap((node) => (node.type === 'definition' ? [[node.identifier, node.url] as const] : []))
      .reverse(),
  );
  const unshown = new Set([...all.flatMap(surplusCells), ...unshownFootnotes(nodes)]);

  const shownFor = ({ node, start, end }: Located): string | undefined => {
    if (unshown.has(node)) return '';
    switch (node.type) {
      case 'html':
        // A bare tag stays, since people write `<Button>` and mean the word.
        return source.slice(start, end).replace(HTML_NOT_SHOWN, '').replace(HTML_TAG, '<$1>');
      case 'image':
      case 'imageReference':
        return '(image)';
      case 'definition':
        return '';
      case 'code':
        return node.meta ? source.slice(start, end).replace(AFTER_LANGUAGE, '$1') : undefined;
      case 'link':
      case 'linkReference': {
        const labelEnd = node.children.at(-1)?.position?.end.offset ?? start;
        const label = source.slice(start + 1, labelEnd);
        const url = node.type === 'link' ? node.url : (urls.get(node.identifier) ?? '');
        if (!label.trim()) return '';
        if (node.type === 'link' && !node.title && !/\s/.test(url)) return undefined;
        return `[${visibleText(label).text}](${url.replace(/\s.*/s, '')})`;
      }
      default:
        return undefined;
    }
  };
  const hiding = nodes.filter((part) => shownFor(part) !== undefined);
  const text = rewrite(source, hiding, (part) => shownFor(part) ?? '');
  return { text: text.trim(), hadHiddenText: text !== markdown.replace(/\r\n?/g, '\n') };
}

function surplusCells(node: Nodes): Nodes[] {
  return node.type === 'table' ? node.children.flatMap((row) => row.children.slice(node.align?.length)) : [];
}

/** All but the first definition of each footnote that the text itself refers to. */
function unshownFootnotes(nodes: Located[]): Nodes[] {
  const definitions = nodes.filter(({ node }) => node.type === 'footnoteDefinition');
  const wanted = new Set(
    nodes.flatMap(({ node, start }) =>
      node.type === 'footnoteReference' &&
      !definitions.some((note) => note.start <= start && start < note.end)
        ? node.identifier
        : [],
    ),
  );
  return definitions
    .map(({ node }) => node)
    .filter((node) => 'identifier' in node && !wanted.delete(node.identifier));
}
