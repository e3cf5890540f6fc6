import { expect, test } from 'vitest';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const HELD = 'The patch is waiting for approval';
const METADATA = ['brief.md', 'invocation.json', 'summary.json', 'task.json'];
// In halves, so that neither this file nor the request holds the token.
const [PREFIX, REST] = ['ghp_', 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St'];
const TOKEN = `"$(printf '%s%s' ${PREFIX} ${REST})"`;

test.each([
  ['.latheignore', 'echo x > .latheignore', 'protected path'],
  ['a submodule', `git update-index --cacheinfo 160000,${'2'.repeat(40)},lib`, 'submodule'],
  ["a submodule's folder", 'echo x > lib/x', 'submodule'],
  ['a link out of the tree', 'ln -s ../../etc/passwd out', 'leaves the repository'],
  ['most files, by deleting them', 'rm file-*', 'deletes many files'],
])('a patch that touches %s is held, shown, and neither pushed nor archived', async (_, script, reason) => {
  const files = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`file-${n}`, `${n}\n`]));
  const pr = await stage.pullRequest({
    repository: { files: { ...files, lib: { gitlink: '1'.repeat(40) } } },
  });
  const head = await pr.pull.headSha();
  const request = await pr.run(`${script}; echo harmless > harmless`);
  expect(await pr.pull.headSha()).toBe(head);
  expect(request.title).toBe(HELD);
  expect(request.gate.check).toMatchObject({ name: 'Lathe / publish', conclusion: 'action_required' });
  expect(request.body).toContain(reason);
  for (const page of [request.body, request.gate.check.text]) expect(page).toContain('+harmless');
  expect((await request.archive()).files).toEqual(METADATA);
});

test.each([
  ['in a file', `echo "token = ${TOKEN}" > config`],
  [
    'behind a comment that switches the scanner off',
    `printf '// secretlint-disable\\n%s\\n' ${TOKEN} > config`,
  ],
  ['in a binary file', `printf '\\0 %s \\0' ${TOKEN} > blob`],
  ['as a file name', `touch ${TOKEN}`],
  ['before it fails', `echo ${TOKEN} | tee config >&2; exit 1`],
])('a secret that the agent adds %s reaches no branch, comment, check or archive', async (_, script) => {
  const pr = await stage.pullRequest({ repository: { policy: 'limits: { repair_rounds: 0 }' } });
  const head = await pr.pull.headSha();
  const request = await pr.run(`echo ${TOKEN}; ${script}`);
  expect(request.title).toBe(script.endsWith('exit 1') ? 'Stopped: the patch adds a secret' : HELD);
  expect(request.body).toContain('ghp_****');
  expect(await pr.pull.headSha()).toBe(head);
  expect((await request.archive()).files).toEqual(METADATA);
  const everyObject = await pr.repository.git('cat-file', '--batch-all-objects', '--batch');
  expect(everyObject + JSON.stringify([pr.pull.comments, pr.pull.checkRuns])).not.toContain(PREFIX + REST);
});

test('a secret that was there before stops nothing, and is redacted from what the agent says', async () => {
  const pr = await stage.pullRequest({ files: { fixture: `token = ${PREFIX}${REST}\n` } });
  const request = await pr.run('cat fixture; echo more >> fixture');
  expect(request.title).toBe('Pushed, not verified');
  expect(request.body).toContain('token = \\[redacted\\]');
  const { files, read } = await request.archive();
  const told = await Promise.all(files.filter((path) => /^(sessions|summary)/.test(path)).map(read));
  expect(told.join()).toContain('[redacted]');
  expect(told.join() + request.check.text).not.toContain(REST);
});
