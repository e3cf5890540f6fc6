import { describe, expect, test } from 'vitest';
import { isConflictedPointer, isPointer, parsePointer } from '../../lib/infra/content/pointer.ts';
import { canonicalUrl, repositoryAt, resolveUrl } from '../../lib/infra/content/urls.ts';
import { contentOnGitHub } from '../../lib/infra/github/content.ts';
import { hasSafePaths, isSafe } from '../../lib/task/content/safety.ts';
import { oidOf, pointerTo } from './support.ts';

const WEB = 'https://github.com';

describe("a submodule's URL", () => {
  test.each([
    'https://github.com/acme/lib',
    'https://www.github.com/Acme/Lib.git/',
    'https://someone:password@github.com/acme/lib.git',
    'git://github.com/acme/lib.git',
    'git@github.com:acme/lib.git',
    'org-123@github.com:/acme/lib',
    'ssh://git@github.com/acme/lib.git',
    'ssh://git@ssh.github.com:443/acme/lib.git',
    '../lib.git',
    './../lib',
    '../../acme/lib',
  ])('%s is a repository of this GitHub', (url) => {
    expect(canonicalUrl(resolveUrl(url, `${WEB}/acme/app.git`), WEB)).toBe(`${WEB}/acme/lib.git`);
  });

  test.each([
    'https://gitlab.example/acme/lib.git',
    'https://github.com.example/acme/lib',
    'https://github.com@example.com/acme/lib',
    'git@example.com:acme/lib',
    'file:///srv/acme/lib',
    '/srv/lib',
    'acme/lib',
    'ext::sh -c id',
    '../../../example.com/acme/lib',
    'https://github.com/acme',
  ])('%s is none', (url) => {
    expect(repositoryAt(resolveUrl(url, `${WEB}/acme/app.git`), WEB)).toBeUndefined();
  });

  test("a relative one keeps the form of its holder's", () => {
    expect(resolveUrl('../../tools/lib.git', 'git@example.com:acme/app.git')).toBe(
      'git@example.com:tools/lib.git',
    );
    expect(resolveUrl('../lib', '/srv/app/')).toBe('/srv/lib');
  });
});

test.each([
  ['private', 'private', true],
  ['private', 'internal', true],
  ['internal', 'private', false],
  ['public', 'internal', false],
])('a repository that is %s may have a submodule that is %s: %s', async (own, other, isGiven) => {
  const client = (visibility) => ({
    describe: async () => ({ isPrivate: visibility !== 'public', isInternal: visibility === 'internal' }),
  });
  const source = contentOnGitHub(client(own), `${WEB}/acme/app.git`, async () => client(other));
  const origins = source.originsOf({ url: `${WEB}/acme/lib.git`, isTrusted: async () => true });
  await origins.next();
  const withToken = await origins.next().then(
    ({ value }) => value.key,
    ({ lack }) => lack.because,
  );
  expect(withToken).toBe(isGiven ? `private ${WEB}/acme/lib.git` : 'more-private');
});

describe("a submodule's name and paths", () => {
  const entries = (...paths) => paths.map((path) => ({ path }));
  const declared = (name, path = 'lib') => ({ name, path, url: '../lib' });

  test.each([
    ['vendor/my lib', [], [], true],
    ['../../hooks', [], [], false],
    ['/etc', [], [], false],
    ['a\\..\\b', [], [], false],
    ['a\nb', [], [], false],
    ['a/hooks', ['A'], [], false],
    ['lib', [], ['LIB'], false],
  ])('the name %j, beside the names %j and the files %j, is safe: %s', (name, names, files, expected) => {
    const own = declared(name);
    const declarations = [own, ...names.map((other) => declared(other, 'other'))];
    expect(isSafe(own, { declarations, entries: entries('lib', ...files) })).toBe(expected);
  });

  test('a path through a link is not', () => {
    const own = declared('lib', 'link/lib');
    expect(isSafe(own, { declarations: [own], entries: entries('Link', 'link/lib') })).toBe(false);
  });

  test.each([
    [['a', 'b/c', '.gitignore', '...'], true],
    [['../a'], false],
    [['b/.GIT/config'], false],
    [['link', 'link/file'], false],
    [['twice', 'twice'], false],
  ])('the files %j are safe: %s', (paths, expected) => {
    expect(hasSafePaths(entries(...paths))).toBe(expected);
  });
});

describe('a Git LFS pointer', () => {
  const pointer = pointerTo('content');

  test.each([
    pointer,
    pointer.replaceAll('\n', '\r\n'),
    pointer.trim(),
    pointer.replace('git-lfs', 'hawser'),
  ])('is read from %j', (text) =>
    expect(parsePointer(Buffer.from(text))).toEqual({ oid: oidOf('content'), size: 7 }),
  );

  test('with an extension stays as it is', () => {
    const extended = Buffer.from(pointer.replace('oid', `ext-0-zip sha256:${oidOf('')}\noid`));
    expect([isPointer(extended), parsePointer(extended)]).toEqual([true, undefined]);
  });

  test('with conflict markers is none', () => {
    const [version, ...rest] = pointer.split(/^/m);
    const both = Buffer.from(
      `${version}<<<<<<< HEAD\n${rest.join('')}=======\n${rest.join('')}>>>>>>> main\n`,
    );
    expect([isPointer(both), isConflictedPointer(both)]).toEqual([false, true]);
  });
});
