import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { parseSettings } from '../../lib/config/settings.ts';
import { Archiver } from '../../lib/control-branch/archiver.ts';
import { Mirror } from '../../lib/git/mirror.ts';
import { runLimits } from '../../lib/policy/limits.ts';
import { defaultPolicy } from '../../lib/policy/policy.ts';
import { createRedactor } from '../../lib/redact/redactor.ts';
import { createAgentRunner } from '../../lib/runners/run-agent.ts';
import { openSandbox } from '../../lib/sandbox/open-sandbox.ts';
import { runTask } from '../../lib/task/run-task.ts';
import { openWorkshop } from '../../lib/workshop/open-workshop.ts';
import { Workspace } from '../../lib/workspace/workspace.ts';

/** The pipeline on a folder of this machine, with its journal in a Map. */
async function localTask() {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-local-'));
  const settings = parseSettings(
    { PATH: process.env.PATH, LATHE_RUNNER_COMMAND: 'date +%N >> notes.txt; echo Noted.' },
    dir,
  );
  const { searchPath } = settings;
  const sandbox = await openSandbox(settings.sandbox, searchPath);
  onTestFinished(() => sandbox.remove(dir));
  const cwd = join(dir, 'project');
  await mkdir(cwd);
  const sh = async (line) =>
    (await execa('sh', ['-ec', line], { cwd, env: { PATH: searchPath }, extendEnv: false })).stdout;
  const sha = await sh(`git init -qb main; echo start > notes.txt; git add .
    git -c user.name=writer -c user.email=writer@example.com commit -qm Start; git branch work; git rev-parse HEAD`);

  const policy = { ...defaultPolicy('command'), verify: ['test -s notes.txt'] };
  const task = {
    runId: 'run_local',
    leg: 1,
    mode: 'process',
    source: {
      ...{ type: 'pr', id: '1', subject: 'pr-1', url: cwd, isFork: false, control: { branch: 'lathe' } },
      head: { sha, ref: 'refs/heads/work', branch: 'work' },
      base: { sha, branch: 'main' },
      trunk: { sha, branch: 'main' },
    },
    input: { instructions: 'add a note', title: 'Notes', text: 'Add a note.' },
    ...{ runner: 'command', limits: runLimits(policy, 'command', settings), policy, keepsTranscripts: true },
    ...{ requester: 'writer', approver: 'writer' },
  };
  const saved = new Map();
  const agentRuns = [];
  const runAgent = createAgentRunner({ sandbox, settings: settings.agent, searchPath });

  /** Each call is another machine, which has only the journal. It dies instead of the first write that matches. */
  async function runOnNewMachine(diesAt = undefined) {
    const machine = await mkdtemp(join(dir, 'machine-'));
    const mirror = await Mirror.open({ path: join(machine, 'mirror'), searchPath }, { url: cwd });
    return runTask(task, {
      mirror,
      archiver: new Archiver(mirror),
      workspace: new Workspace(join(machine, 'sprite'), sandbox),
      workshop: openWorkshop({ folder: join(machine, 'workshop'), sandbox, settings }),
      sandbox: sandbox.kind,
      runAgent: (request) => agentRuns.push(request) && runAgent(request),
      redactor: createRedactor([]),
      journal: {
        read: async (name) => saved.get(name),
        async write(entries) {
          if (diesAt?.test(JSON.stringify(entries))) throw new Error('died');
          for (const [name, value] of Object.entries(entries)) saved.set(name, Buffer.from(value));
        },
      },
      meter: {
        remainingUsd: async () => 1,
        record: async () => {},
        total: async () => ({ costUsd: 0, inputTokens: 0, outputTokens: 0, isEstimated: false }),
      },
      destination: {
        author: async () => ({ name: 'Lathe', email: 'lathe@example.com' }),
        clear: async () => undefined,
      },
      signal: new AbortController().signal,
      provenance: async () => ({}),
      givesUpOn: () => false,
    });
  }
  return { sh, agentRuns, runOnNewMachine };
}

test('the pipeline runs on a local repository, with no Redis and no GitHub', async () => {
  const { sh, runOnNewMachine } = await localTask();
  const report = await runOnNewMachine();
  expect(report).toMatchObject({
    outcome: { kind: 'pushed', commit: await sh('git rev-parse work') },
    agentSummary: 'Noted.',
  });
  expect(await sh('git show work:notes.txt')).toMatch(/^start\n\d+$/);
  expect(JSON.parse(await sh('git show lathe:.lathe/runs/pr-1/run_local/summary.json')).outcome.kind).toBe(
    'pushed',
  );
  expect(await sh('git status --short --branch')).toBe('## main');
});

test.each([
  ['the verification', /^{"verification"/],
  ['the commit', /^{"push"/],
  ["the push's answer", /^{"push".*answer/],
  ['the ending', /^{"ending"/],
  ['the archive', /^{"archival"/],
])('after a death before %s is saved, another machine finishes with the same work', async (_, diesAt) => {
  const { sh, agentRuns, runOnNewMachine } = await localTask();
  await expect(runOnNewMachine(diesAt)).rejects.toThrow('died');
  const report = await runOnNewMachine();
  expect(report).toMatchObject({
    outcome: { kind: 'pushed' },
    verification: { status: 'passed' },
    archival: { commit: await sh('git rev-parse lathe') },
  });
  expect([
    agentRuns.length,
    await sh('git rev-list --count main..work'),
    await sh('git rev-list --count lathe'),
  ]).toEqual([1, '1', '2']);
});
