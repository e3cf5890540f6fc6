import { expect, test } from 'vitest';
import { localTask } from './local-task.ts';
import { shown } from './shown.ts';

/** A task whose control branch has this one file in its harness. */
async function withHarness(path, text) {
  const local = await localTask({
    agent: 'true',
    history: `git checkout -q --orphan lathe; mkdir -p .lathe/harness/task/workflow .lathe/harness/task/verification
      printf '${text}' > .lathe/harness/task/${path}; git add .; git commit -qm Harness; git checkout -q main`,
    ports: { givesUpOn: () => true },
  });
  local.task.source.control.sha = await local.sh('git rev-parse lathe');
  return local;
}

const bugWorkflow = (version) => `id: bug\nversion: ${version}\nwhen: Always.\nsteps: [Whistle first.]\n`;

test("the agent is given the control branch's own workflow", async () => {
  const { agentRuns, runOnNewMachine } = await withHarness('workflow/bug.yaml', bugWorkflow(2));
  await runOnNewMachine();
  expect(agentRuns[0].prompt).toContain('1. Whistle first.');
});

test.each([
  ['workflow/bug.yaml', bugWorkflow('two'), /workflow\/bug\.yaml[\s\S]*version/],
  [
    'verification/go.yaml',
    'id: go\nversion: 1\nwhen: Always.\ncomands: []\n',
    /verification\/go\.yaml.*comands/,
  ],
])('a broken %s is named with its key, before any agent starts', async (path, text, cause) => {
  const { agentRuns, runOnNewMachine } = await withHarness(path, text);
  expect(shown(await runOnNewMachine()).body).toMatch(cause);
  expect(agentRuns).toEqual([]);
});
