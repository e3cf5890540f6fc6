import { expect, test } from 'vitest';
import { applyingCommand } from '../../lib/domain/messages/result/left-out.ts';
import { localTask, RUN_FOLDER } from './local-task.ts';

/** Before compression, of all that the control branch has and `main` has not. */
async function archivedBytes(sh) {
  const sizes = await sh(
    "git rev-list --objects --no-object-names lathe --not main | git cat-file --batch-check='%(objectsize)'",
  );
  return sizes.split('\n').reduce((sum, size) => sum + Number(size), 0);
}

test('a failed run with stray large files leaves the rest of its patch in the archive, and more to download', async () => {
  const { sh, runOnNewMachine, download } = await localTask({
    agent: 'echo fixed > notes.txt; head -c 6000000 /dev/urandom > dump; truncate -s 600M disk.img; exit 1',
  });
  const report = await runOnNewMachine();
  expect(await archivedBytes(sh)).toBeLessThan(200_000);
  expect(report).toMatchObject({
    outcome: { kind: 'agent-failed' },
    dropped: { first: [{ path: 'disk.img', because: 'too-large' }] },
    archival: { patchLacks: { first: ['dump'] }, downloads: ['patch.diff'] },
  });
  expect(await sh(`${applyingCommand(report, () => false)}; cat notes.txt; git reset -q --hard`)).toBe(
    'fixed',
  );
  expect(await sh(`git apply ${await download('patch.diff')}; cat notes.txt; wc -c < dump`)).toBe(
    'fixed\n6000000',
  );
});

test('a long patch is archived once', async () => {
  const { sh, runOnNewMachine } = await localTask({ agent: 'head -c 1000000 /dev/urandom > data; exit 1' });
  await runOnNewMachine();
  expect(await sh(`git cat-file blob ${RUN_FOLDER}/patches/export.diff | git apply; wc -c < data`)).toBe(
    '1000000',
  );
  expect(await archivedBytes(sh)).toBeLessThan(1_500_000);
});

test('the bound is for all the legs of a run together', async () => {
  const { sh, runOnNewMachine, nextSegment } = await localTask({
    agent: `head -c 1500000 /dev/urandom > "data-$(date +%N)"
      echo '{"status": "needs_input", "summary": "More?"}' > .lathe/result.json`,
  });
  expect((await runOnNewMachine()).outcome.kind).toBe('needs-input');
  await nextSegment({ kind: 'work-on', answer: 'Yes.' });
  expect((await nextSegment({ kind: 'work-on', answer: 'Yes.' })).archival.downloads).toEqual(['patch.diff']);
  expect(await archivedBytes(sh)).toBeLessThan(5_000_000);
});

test.each([
  ['excuses findings of a secret scanner', { files: 'touch .gitleaksignore' }, ['patches']],
  [
    'has a large file that only the branch holds',
    {
      history:
        'git checkout -q work; truncate -s 6M video; git add .; git commit -qm Add; git checkout -q main',
    },
    ['exported-files', 'patches'],
  ],
  [
    'has a large file on its base',
    { files: 'truncate -s 6M video' },
    ['exported-files', 'patches', 'source'],
  ],
])('the copies of a repository that %s', async (_, repository, folders) => {
  const { sh, runOnNewMachine } = await localTask(repository);
  await runOnNewMachine();
  expect(
    (await sh(`git ls-tree -d --name-only ${RUN_FOLDER} | grep -v -e sessions -e plans`)).split('\n'),
  ).toEqual(folders);
});
