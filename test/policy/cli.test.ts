import { mkdtemp, open, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';

async function check(path, content, env = {}) {
  const cwd = await mkdtemp(join(tmpdir(), 'lathe-policy-'));
  onTestFinished(() => rm(cwd, { recursive: true }));
  if (content !== undefined) await writeFile(join(cwd, path), content);
  const main = packagePath('dist', 'app', 'cli', 'main.js');
  // A pipe drops the end of Node's megabytes of debug output when the process exits.
  const log = await open(join(cwd, 'stderr.log'), 'w');
  const options = { cwd, env, extendEnv: false, reject: false, stdio: ['ignore', 'pipe', log.fd] };
  const result = await execaNode(main, ['policy', 'check', path], options).finally(() => log.close());
  return { ...result, stderr: (await readFile(join(cwd, 'stderr.log'), 'utf8')).trimEnd() };
}

test('a valid file passes, with no settings and none of the server’s libraries', async () => {
  const { exitCode, stdout, stderr } = await check('lathe.yml', 'runner: command\n', { NODE_DEBUG: 'esm' });
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: 'lathe.yml is valid.' });
  const loaded = new Set(
    [...stderr.matchAll(/Storing file:\S*node_modules\/([^/]+)/g)].map(([, name]) => name),
  );
  expect([...loaded].sort()).toEqual(['commander', 'fastest-levenshtein', 'yaml', 'zod']);
});

test('each fault is printed with its file, line and key', async () => {
  const { exitCode, stdout } = await check('lathe.yml', 'limit: 1\napproval:\n  two_person: yes\n');
  expect(exitCode).toBe(1);
  expect(stdout.split('\n')).toEqual([
    'lathe.yml:1: limit: There is no such setting. Did you mean limits?',
    'lathe.yml:3: approval.two_person: This must be true or false, not "yes".',
  ]);
});

test('a file past the limit is refused, not checked in part', async () => {
  const { exitCode, stdout } = await check('lathe.yml', '#'.repeat(100_000));
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: expect.stringContaining('larger than 32 KB') });
});

test.each([
  ['missing.yml', 'does not exist'],
  ['.', 'is a folder'],
])('%s %s', async (path, reason) => {
  expect(await check(path)).toMatchObject({
    exitCode: 1,
    stderr: `lathe: ${path} ${reason}. Name the settings file, usually .github/lathe.yml.`,
  });
});
