import MarkdownIt from 'markdown-it';
import { imageLink } from './http/downloads.ts';
import type { Repository } from './state.ts';
import type { World } from './world.ts';

/** Like GitHub's own parser, it is quick whatever the text. */
const COMMONMARK = new MarkdownIt('commonmark');

/** CommonMark, with what GitHub does to comments and images: it drops the first and links the second. */
export function renderHtml(world: World, repository: Repository, markdown: string): string {
  return COMMONMARK.render(markdown)
    .trimEnd()
    .replaceAll(/<!--.*?-->/gs, '')
    .replaceAll(
      /<img\b([^>]*?)\ssrc=(["']?)([^\s"'>]*)\2([^>]*?)\s*\/?>/gi,
      (_, before, _quote, source, after) => {
        const link = imageLink(world, repository, source);
        return `<a target="_blank" rel="noopener noreferrer" href="${link}"><img${before} src="${link}"${after} style="max-width: 100%;"></a>`;
      },
    );
}
