import { expect, test } from 'vitest';
import { localTask } from './local-task.ts';
import { commitTo } from './project.ts';
import { shown } from './shown.ts';

async function undo(revision, project) {
  const { sh, task, runOnNewMachine } = await localTask(project);
  Object.assign(task, { mode: 'undo', undoes: await sh(`git rev-parse ${revision}`) });
  return { sh, report: await runOnNewMachine() };
}

test('an undo that conflicts is not called verified', async () => {
  const { report } = await undo('work^', {
    history: `${commitTo('work', 'echo ONE > notes.txt')}; ${commitTo('work', 'echo uno > notes.txt')}`,
    policy: { verify: ['true'] },
  });
  expect(shown(report).body).toMatch(/conflicts[\s\S]*\| not verified \|/);
});

test('an undo of a merge takes back only the edits beside it', async () => {
  const { sh } = await undo('work', {
    history: `${commitTo('main', 'touch base.txt')}; ${commitTo('work', 'git merge --no-ff --no-commit main; touch x')}`,
  });
  expect(await sh('git ls-tree --name-only work')).toBe('base.txt\nnotes.txt');
});
