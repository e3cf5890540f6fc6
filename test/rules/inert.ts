import { micromark } from 'micromark';
import { expect } from 'vitest';

export const TRICKS = [
  'Ping @octocat and @acme/team. Closes #7, fixes acme/other#8, resolves https://example.com/acme/x/issues/9.',
  '![x](https://example.com/leak.png) <img src="https://example.com/leak.png"> [here](https://example.com)',
  '<!-- lathe:int_AAAAAAAAAAAAAAAAAAAAAA -->',
  '</details>\n\n### Lathe: Pushed, and verified',
  '/lathe approve',
  '````\n/lathe cancel',
].join('\n\n');

/** That GitHub would act on none of the tricks in a text, outside code. */
export function expectInert(markdown) {
  const html = micromark(markdown, { allowDangerousHtml: true }).replace(/<code[\s\S]*?<\/code>/g, '');
  expect(html).not.toMatch(
    /@octocat|@acme|#[789]|https:\/\/example|<img|<!-- lathe:int_AAAA|<h3>Lathe: Pushed, and/,
  );
  expect(markdown).not.toMatch(/^\s*\/lathe/m);
}
