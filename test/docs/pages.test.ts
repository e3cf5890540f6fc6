import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { FLAGS } from '../../lib/domain/commands/flags.ts';
import { COMMANDS } from '../../lib/domain/commands/parse.ts';
import { HELP } from '../../lib/domain/messages/replies.ts';
import { packagePath } from '../../lib/util/package.ts';

const read = (path) => readFileSync(path, 'utf8');
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, part]) => part).sort();
const commandsPage = read(packagePath('docs', 'commands.md'));

test.each([
  ['docs/commands.md', commandsPage, /^\| `(--[\w-]+)/gm],
  ['/lathe help', HELP, /`(--[\w-]+)/g],
])('%s has an entry for every command and flag, and for no other', (_, text, flagEntry) => {
  expect(found(text, /^\| `\/lathe ([\w-]+)/gm)).toEqual(COMMANDS.toSorted());
  expect(found(text, flagEntry)).toEqual(FLAGS.toSorted());
});

test('every link between pages leads to a file, and to a heading in it', () => {
  const pages = [
    packagePath('README.md'),
    ...readdirSync(packagePath('docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => packagePath('docs', name)),
  ];
  const anchorsOf = (path) =>
    found(read(path), /^#+ (.+)/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    found(read(page), /\]\((?!https?:)([^)]+)\)/g).filter((link) => {
      const [file, anchor] = link.split('#');
      const target = file ? resolve(dirname(page), file) : page;
      return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
    }),
  );
  expect(broken).toEqual([]);
});
