import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmTableFromMarkdown } from 'mdast-util-gfm-table';
import { gfmTable } from 'micromark-extension-gfm-table';
import { visit } from 'unist-util-visit';
import { expect, test } from 'vitest';
import { citedFiles } from '../../lib/domain/messages/text/file-links.ts';
import { code, fenced, plain } from '../../lib/domain/messages/text/markdown.ts';
import { agentMarkdown, quoted } from '../../lib/domain/messages/text/quoted.ts';

const PIECES = [
  ...['`', '```', '~~~', '\n', '\r', '    ', '\n     ', '> ', '- ', '1. ', '\n\n  2. ', '# ', '===', '[ ] '],
  ...[
    '<b>',
    '<br>',
    '<!--',
    '![a](b)',
    '[a]',
    '(b)',
    '!',
    '[',
    '](a.ts)',
    '\\',
    '**',
    '*',
    '_',
    '~~',
    '&#64;',
  ],
  ...['@', 'me', '#', '1', 'http', '://x', '<http://x>', 'www.', 'a.ts', '|', '\n|-|\n', 'a|b\n-|-\n'],
];
const anyMarkdown = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12, size: 'max' });

const REPOSITORY = 'https://github.com/acme/shop';
const BLOB = `${REPOSITORY}/blob/abc123`;
const PATHS = [
  'a.ts',
  'README.md',
  'src/tax.ts',
  'src/index.ts',
  'lib/index.ts',
  'app/(shop)/[id].tsx',
  'pkg/__init__.py',
  'test',
];

function linksOf(text) {
  return { repositoryUrl: REPOSITORY, commit: 'abc123', files: citedFiles(text, PATHS, '/workspace') };
}

/** By another parser than the one that Lathe checks itself with. */
function nodesOf(markdown) {
  const nodes = [];
  const tree = fromMarkdown(markdown, {
    extensions: [gfmTable()],
    mdastExtensions: [gfmTableFromMarkdown()],
  });
  visit(tree, (node) => void nodes.push(node));
  return nodes;
}

function isLive({ type, value, url }) {
  if (type === 'link') return url !== `${BLOB}/a.ts`;
  if (type === 'text') return /@\w|#\d|:\/\/|www\./.test(value);
  return /html|link|image|definition/i.test(type) && value !== '<br>';
}

test("others' text stays text, inline, quoted or as it is", () => {
  fc.assert(
    fc.property(anyMarkdown, (text) => {
      const links = linksOf(text);
      const nodes = nodesOf(`x ${plain(text)} ${code(text)}\n\n${quoted(text, 6000, links)}\n\nend`);
      expect(nodes[0].children.map(({ type }) => type)).toEqual(['paragraph', 'blockquote', 'paragraph']);
      expect(nodes.map(({ type }) => type)).not.toContain('heading');
      const unquoted = nodesOf(`${agentMarkdown(text, 6000, links)}\n\nend`);
      expect(unquoted[0].children.at(-1)).toMatchObject({ children: [{ value: 'end' }] });
      expect([...nodes, ...unquoted].filter(isLive)).toEqual([]);
    }),
    { numRuns: 500 },
  );
});

test('no text gets out of its fence', () => {
  fc.assert(
    fc.property(anyMarkdown, (text) => {
      const types = nodesOf(`${fenced(text)}\nend`).map(({ type }) => type);
      expect(types).toEqual(['root', 'code', 'paragraph', 'text']);
    }),
  );
});

test('a fence in a nested list stays a fence', () => {
  const nodes = nodesOf(quoted('- a\n\n  2. ~~~\n     Closes #7 @me ![a](b)\n     ~~~'));
  expect(nodes.filter(({ value }) => value?.includes('@me')).map(({ type }) => type)).toEqual(['code']);
});

test.each([
  '**`a.ts`** is *done*, not ~~broken~~',
  '## Why\n\nOne line\nand the next',
  '3. three\n4. four\n   - inner',
  '1999. a year',
  'The manual says:\n\n> Round once\n\nIt does not',
  '- [x] Tests\n- [ ] Docs',
  '| Case | Cents |\n| :-: | --: |\n| `a \\| b` | 1<br>2 |',
  '```ts\nconst a = "@me #1 https://x.dev";\n```',
  '```c++\nint a;\n```',
])("an agent's %j is kept as it is", (markdown) => expect(agentMarkdown(markdown)).toBe(markdown));

test.each([
  ['2**8, and **kwargs', '2\\*\\*8, and \\*\\*kwargs'],
  ['An Array<string>', 'An Array\\<string\\>'],
  ['See https://x.dev/a_b?c=1&d=%20#e.', 'See `https://x.dev/a_b?c=1&d=%20#e`.'],
  ['See <https://x.dev/a%20b> (www.x.dev)', 'See `https://x.dev/a%20b` (`www.x.dev`)'],
  ['See https://x.dev/__a__/b.html#c.__init__.', 'See `https://x.dev/__a__/b.html#c.__init__`.'],
  ['(See https://x.dev/Set_(maths)).', '(See `https://x.dev/Set_(maths)`).'],
  ['**https://x.dev/a**', '**`https://x.dev/a`**'],
  ['a|b\n-|-\n`x || y`|z', '| a | b |\n| --- | --- |\n| `x \\|\\| y` | z |'],
  ['[the docs](https://x.dev)', 'the docs (`https://x.dev`)'],
  ['![chart](https://x.dev/c.png)', 'chart (`https://x.dev/c.png`)'],
  ['Ask @me, of @acme/core. Fixes #7', 'Ask `@me`, of `@acme/core`. Fixes `#7`'],
  ['詳しくはhttps://x.dev/aを参照', '詳しくは`https://x.dev/a`を参照'],
  ['> [!WARNING]\n> Mind', '> `[!WARNING`\\]\n> Mind'],
  ['### Lathe: Pushed, verified', '**Lathe: Pushed, verified**'],
  ['/lgtm\n/usr/bin is fine', '`/lgtm`\n/usr/bin is fine'],
  ['<!-- Say why -->\n\nBecause', 'Because'],
  ['```mermaid\ngraph LR\n```', '```text\ngraph LR\n```'],
  ['```suggestion\nx\n```', '```text\nx\n```'],
])("an agent's %j is shown as %j", (markdown, shown) => expect(agentMarkdown(markdown)).toBe(shown));

test('an address in a line of text is the same when it is copied', () => {
  expect(plain('see https://x.dev/a_b, @all')).toBe('see `https://x.dev/a_b`, `@all`');
});

test.each([
  ['`src/tax.ts:12`', `[\`src/tax.ts:12\`](${BLOB}/src/tax.ts#L12)`],
  ['In tax.ts:3-9.', `In [\`tax.ts:3-9\`](${BLOB}/src/tax.ts#L3-L9).`],
  ['[rounding](/workspace/src/tax.ts:12:5)', `[rounding](${BLOB}/src/tax.ts#L12)`],
  ['[it](./README.md#L2)', `[it](${BLOB}/README.md?plain=1#L2)`],
  ['`app/(shop)/[id].tsx`', `[\`app/(shop)/[id].tsx\`](${BLOB}/app/%28shop%29/%5Bid%5D.tsx)`],
  [`[old](${REPOSITORY}/blob/v1/a.ts#L1)`, `[old](${REPOSITORY}/blob/v1/a.ts#L1)`],
  ['In pkg/__init__.py:3', `In [\`pkg/__init__.py:3\`](${BLOB}/pkg/__init__.py#L3)`],
  ['Look!`a.ts`', `Look! [\`a.ts\`](${BLOB}/a.ts)`],
])('%j links to the repository', (markdown, shown) => {
  expect(agentMarkdown(markdown, 6000, linksOf(markdown))).toBe(shown);
});

test.each([
  ['a name that two files have', '`index.ts:3`'],
  ['a file that is not there', '[x](src/gone.ts)'],
  ['a word that is also a file', 'a test of it'],
  ['a way out of the repository', `[x](${REPOSITORY}/blob/../../../evil/repo)`],
  ['a repository with a longer name', `[x](${REPOSITORY}-evil/blob/main/a.ts)`],
  ['a page that acts', `[x](${REPOSITORY}/issues/new?body=x)`],
  ["an object's own key", '`constructor`'],
])('%s is no link', (_, markdown) => {
  const nodes = nodesOf(agentMarkdown(markdown, 6000, linksOf(markdown)));
  expect(nodes.filter(({ type }) => type === 'link')).toEqual([]);
});

test('links give way before words do', () => {
  const markdown = `${'`a.ts` '.repeat(100)}end`;
  expect(agentMarkdown(markdown, 1000, linksOf(markdown))).toBe(markdown);
});

test('a table of thousands of cells is shown whole, as it was typed', () => {
  const markdown = `a|b\n-|-${'\n1|2'.repeat(2000)}`;
  expect(agentMarkdown(markdown, 16_000)).toBe(fenced(markdown));
});
