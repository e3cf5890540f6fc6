import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git } from '../../lib/infra/git/git.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { writeCommit } from '../../lib/infra/git/objects.ts';
import { editTree, file, MODE } from '../../lib/infra/git/trees.ts';
import { entrustedCommits } from '../../lib/task/dependencies/run/entrusted.ts';
import { temporaryFolder } from '../sandbox/support.ts';

const BY_LATHE = 'Mend it\n\nLathe-Run: run_abc';
const policy = { setup: 'auto', verify: 'auto', services: 'auto', tools: {}, env: {} };

test('credentials go to the default branch, and to the head without the files that agents wrote', async () => {
  const dir = await temporaryFolder();
  const mirror = await Mirror.open({ path: join(dir, 'mirror'), searchPath: process.env.PATH }, { url: dir });
  async function commit(files, parent, message = 'Change', merges = undefined) {
    const edits = Object.entries(files).map(([path, text]) => file(path, `${text}\n`));
    return writeCommit(mirror, { tree: await editTree(mirror, undefined, edits), parent, merges, message });
  }
  const start = await commit({ manifest: 'old', script: 'old', tool: 'old' }, undefined, BY_LATHE);
  const own = await commit({ manifest: 'own', script: 'old', tool: 'old' }, start);
  const first = await commit({ manifest: 'own', script: 'agent', 'tool/new': 'agent' }, own, BY_LATHE);
  const later = await commit({ manifest: 'later', script: 'agent, edited', 'tool/new': 'agent' }, first);
  const trunkSha = await commit({ manifest: 'old', script: 'old', tool: 'old', merged: 'trunk' }, start);
  const files = { manifest: 'later', script: 'again', 'tool/new': 'agent', merged: 'trunk', beside: 'agent' };
  const headSha = await commit(files, later, BY_LATHE, trunkSha);
  const entrusted = (more) => entrustedCommits({ mirror, trunkSha, headSha, isFork: false, policy, ...more });

  const [trunk, copy] = await entrusted();
  expect(trunk).toBe(trunkSha);
  expect((await git(mirror, ['grep', '.', copy])).replaceAll(`${copy}:`, '').split('\n')).toEqual([
    'manifest:later',
    'merged:trunk',
    'script:old',
    'tool:old',
  ]);
  expect(await entrusted({ headSha: own })).toEqual([trunkSha, own]);
  expect(await entrusted({ trunkSha: undefined, refs: { trunk: { sha: trunkSha } } })).toEqual([copy]);
  expect(await entrusted({ headSha: own, isFork: true })).toEqual([trunkSha]);

  // Under a policy that an agent wrote, even a person's files are not set up with them.
  const proposal = await commit({ '.github/lathe.yml': 'setup: [env]' }, own, BY_LATHE);
  const underOwnPolicy = (headSha) =>
    entrusted({ headSha, trunkSha: undefined, refs: { trunk: { sha: trunkSha } } });
  expect(await underOwnPolicy(proposal)).toEqual([]);

  // Nor where the policy is a link, and the agent changed only its target.
  const id = await git(mirror, ['hash-object', '-w', '--stdin'], { input: '../policy.yml' });
  const withLink = async (text, parent, message) => {
    const edits = [{ path: '.github/lathe.yml', mode: MODE.link, id }, file('policy.yml', text)];
    return writeCommit(mirror, { tree: await editTree(mirror, undefined, edits), parent, message });
  };
  const linked = await withLink('setup: auto', own, 'Share the policy');
  expect(await underOwnPolicy(await withLink('setup: [env]', linked, BY_LATHE))).toEqual([]);

  // Nor with variables that an agent put into a compose file.
  const compose = (value) => ({
    'compose.yaml': `services: { cache: { image: redis }, app: { build: ., environment: { GOPROXY: ${value} } } }`,
  });
  const withRedis = await commit(compose('direct'), own);
  expect(await underOwnPolicy(await commit(compose('redis.example.com'), withRedis, BY_LATHE))).toEqual([]);
});
