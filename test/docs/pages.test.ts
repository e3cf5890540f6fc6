import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { FLAGS } from '../../lib/domain/commands/flags.ts';
import { COMMANDS } from '../../lib/domain/commands/parse.ts';
import { REFUSAL_CODES, STATUSES } from '../../lib/domain/intent/refusal.ts';
import { HELP } from '../../lib/domain/messages/replies.ts';
import { packagePath } from '../../lib/util/package.ts';

const read = (path) => readFileSync(packagePath(path), 'utf8');
const exists = (path) => existsSync(packagePath(path));
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, part]) => part).sort();
const filesIn = (folder, name) =>
  readdirSync(packagePath(folder), { recursive: true, encoding: 'utf8' })
    .filter((path) => name.test(path))
    .map((path) => join(folder, path));

/** Each match of `pattern` in `files` that fails `isGood`, with its file. */
const broken = (files, pattern, isGood) =>
  files.flatMap((file) =>
    found(read(file), pattern)
      .filter((match) => !isGood(match, file))
      .map((match) => `${file}: ${match}`),
  );

const manual = filesIn('docs', /\.md$/);
const pages = ['README.md', 'CHANGELOG.md', ...manual];

test('the references for the policy, the variables and the routes are current', async () => {
  const script = packagePath('scripts', 'generate-docs.mjs');
  const result = await execa(process.execPath, [script, '--check'], { reject: false });
  expect(result).toMatchObject({ exitCode: 0, stderr: '' });
});

test.each([
  ['the manual', read('docs/using/commands.md'), /^\| `(--[\w-]+)/gm],
  ['/lathe help', HELP, /`(--[\w-]+)/g],
])('%s has an entry for every command and flag, and for no other', (_, text, flagEntry) => {
  expect(found(text, /^\| `\/lathe ([\w-]+)/gm)).toEqual(COMMANDS.toSorted());
  expect(found(text, flagEntry)).toEqual(FLAGS.toSorted());
});

test('the manual lists every error code with its status', () => {
  const rows = [...read('docs/using/api.md').matchAll(/^\| `([A-Z_]+)` +\| (\d+)/gm)];
  expect(Object.fromEntries(rows.map(([, code, status]) => [code, Number(status)]))).toEqual(STATUSES);
  expect(rows).toHaveLength(REFUSAL_CODES.length);
});

test('the README lists every page', () => {
  expect(found(read('README.md'), /^\| \[.+?\]\((.+?)\)/gm)).toEqual(manual.toSorted());
});

test('every link between pages leads to a file, and to a heading in it', () => {
  const anchorsOf = (path) =>
    found(read(path), /^#+ (.+)/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const resolves = (link, page) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(page), file) : page;
    return exists(target) && (!anchor || anchorsOf(target).includes(anchor));
  };
  expect(broken(pages, /\]\((?!https?:)([^)]+)\)/g, resolves)).toEqual([]);
});

test('every source path that a page names exists', () => {
  // The data folder has a `workers/` too, so only its source files count.
  const sourcePath = /`((?:app|lib|test|scripts|fixtures)\/[\w./-]*|workers\/[\w/-]+\.ts)`/g;
  expect(broken(pages, sourcePath, exists)).toEqual([]);
});

test('every file that the walk through a request names exists', () => {
  const rows = found(read('docs/contributing/architecture.md'), /^\| (`[\w/-]+\.ts`[^|]*)\|/gm);
  const paths = rows.flatMap((row) => {
    let folder = '';
    return [...row.matchAll(/`(.+?)`/g)].map(([, name]) => {
      if (name.includes('/')) folder = dirname(name);
      return join(folder, basename(name));
    });
  });
  expect(paths).toContain('lib/task/pipeline/run-task.ts');
  expect(paths.filter((path) => !exists(path))).toEqual([]);
});

test('every page that the source names exists', () => {
  const source = ['app', 'lib', 'workers', 'scripts'].flatMap((folder) => filesIn(folder, /\.(tsx?|mjs)$/));
  const files = [...source, '.env.example', 'Dockerfile', 'compose.yaml'];
  // A path in backticks is an example from a user's repository.
  expect(broken(files, /(?<=[ '])(docs\/[\w/-]+\.md)/g, exists)).toEqual([]);
});
