import type { Nodes, Root } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFootnoteFromMarkdown } from 'mdast-util-gfm-footnote';
import { gfmTableFromMarkdown } from 'mdast-util-gfm-table';
import { gfmFootnote } from 'micromark-extension-gfm-footnote';
import { gfmTable } from 'micromark-extension-gfm-table';
import { visit } from 'unist-util-visit';

interface Range {
  start: number;
  end: number;
}

export interface Located extends Range {
  node: Nodes;
}

/** Characters that a browser does not draw. Joiners stay, since emoji and some scripts need them. */
const UNDRAWN = /(?![\n\t]|\u200C|\u200D|\uFE0F)[\p{Default_Ignorable_Code_Point}\p{Cc}]/gu;

// Emphasis and very deep nesting take the parser quadratic time, and neither can hide anything more.
const WITHOUT_EMPHASIS = { disable: { null: ['attention'] } };
const TOO_DEEP = /^((?:[ \t]*(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])){20})[-+*>\d \t]/gm;

/** One kind of line end, and nothing that is in the text but not on the screen. */
export function normalise(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/[\u2028\u2029]/g, ' ')
    .replace(UNDRAWN, '');
}

/** `gfm` adds GitHub's tables and footnotes. */
function parseMarkdown(markdown: string, gfm: boolean): Root {
  return fromMarkdown(markdown.replace(TOO_DEEP, '$1_'), {
    extensions: [WITHOUT_EMPHASIS, ...(gfm ? [gfmTable(), gfmFootnote()] : [])],
    mdastExtensions: gfm ? [gfmTableFromMarkdown(), gfmFootnoteFromMarkdown()] : [],
  });
}

/**
 * Every node of a Markdown text, parents first, with its place in that text. Some texts take minutes, so what
 * builds on this is reached through a `Reader`.
 */
export function locateNodes(markdown: string, { gfm = false } = {}): Located[] {
  const found: Located[] = [];
  visit(parseMarkdown(markdown, gfm), (node) => {
    found.push({ node, start: node.position?.start.offset ?? 0, end: node.position?.end.offset ?? 0 });
  });
  return found;
}

/** Makes parts of a text unreadable, keeping every offset. */
export function blot(text: string, parts: Range[]): string {
  return rewrite(text, parts, ({ start, end }) => '#'.repeat(end - start));
}

/** Rewrites parts of a text, given in order. A part inside an earlier one is skipped. */
export function rewrite<Part extends Range>(
  text: string,
  parts: Part[],
  replacement: (part: Part) => string,
): string {
  let result = '';
  let done = 0;
  for (const part of parts) {
    if (part.start < done) continue;
    result += text.slice(done, part.start) + replacement(part);
    done = part.end;
  }
  return result + text.slice(done);
}
