import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { runLimits } from '../../lib/domain/policy/limits.ts';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { UnsavedBoxes } from '../../lib/features/fleet/worker/unsaved-boxes.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { openSandbox } from '../../lib/infra/sandbox/open-sandbox.ts';
import { Archiver } from '../../lib/task/archive/archiver.ts';
import { openDependencyManager } from '../../lib/task/dependencies/open-manager.ts';
import { writeDownload } from '../../lib/task/pipeline/record/downloads.ts';
import { runTask } from '../../lib/task/pipeline/run-task.ts';
import { createAgentRunner } from '../../lib/task/runners/run-agent.ts';
import { Workspace } from '../../lib/task/workspace/workspace.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';

/**
 * The pipeline on a folder of this machine, with its journal in a Map. `files` makes the first commit of `main`,
 * `history` goes on from there, and the task is on the branch `work`.
 */
export async function localTask({
  agent = 'date +%N >> notes.txt; echo Noted.',
  files = '',
  history = '',
  policy: overrides = {},
  credentials = [],
} = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-local-'));
  const settings = parseSettings({ PATH: process.env.PATH, LATHE_RUNNER_COMMAND: `set -e\n${agent}` }, dir);
  const { searchPath } = settings;
  const sandbox = await openSandbox(settings.sandbox, searchPath);
  onTestFinished(() => sandbox.remove(dir));
  const cwd = join(dir, 'project');
  await mkdir(cwd);
  const sh = async (line) =>
    (await execa('sh', ['-ec', line], { cwd, env: { PATH: searchPath }, extendEnv: false })).stdout;
  await sh(`git init -qb main; git config user.name writer; git config user.email writer@example.com
    echo start > notes.txt; ${files}
    git add .; git commit -qm Start; git branch work; ${history}`);
  const [sha, base] = (await sh('git rev-parse work main')).split('\n');

  const policy = { ...defaultPolicy('command'), verify: ['test -s notes.txt'], ...overrides };
  const task = {
    runId: 'run_local',
    leg: 1,
    mode: 'process',
    source: {
      ...{ type: 'pr', id: '1', subject: 'pr-1', url: cwd, isFork: false, control: { branch: 'lathe' } },
      head: { sha, ref: 'refs/heads/work', branch: 'work' },
      base: { sha: base, branch: 'main' },
      trunk: { sha: base, branch: 'main' },
    },
    input: { instructions: 'add a note', title: 'Notes', text: 'Add a note.' },
    ...{ runner: 'command', limits: runLimits(policy, 'command', settings), policy, keepsTranscripts: true },
    ...{ requester: 'writer', approver: 'writer' },
  };
  const legs = [new Map()];
  const agentRuns = [];
  const runAgent = createAgentRunner({ sandbox, settings: settings.agent, searchPath });

  /**
   * Each call is another machine, which has only the journal. It dies instead of the first write that matches.
   * Calls that name the same `disk` are workers of one machine, and find each other's unsaved work.
   */
  async function runOnNewMachine(diesAt = undefined, signal = new AbortController().signal, disk = '') {
    const [saved, last] = legs;
    await mkdir(join(dir, disk), { recursive: true });
    const machine = await mkdtemp(join(dir, disk, 'machine-'));
    const box = join(machine, 'sprites', 'sprite');
    const owner = { intentId: 'int_local', runId: task.runId, leg: task.leg };
    const mirror = await Mirror.open({ path: join(machine, 'mirror'), searchPath }, { url: cwd });
    return runTask(task, {
      mirror,
      archiver: new Archiver(mirror),
      workspace: new Workspace(box, sandbox),
      unsaved: disk
        ? new UnsavedBoxes(join(dir, disk), sandbox, () => new Date()).portFor(owner, box)
        : undefined,
      dependencyManager: openDependencyManager({ folder: join(machine, 'workshop'), sandbox, settings }),
      sandbox: sandbox.kind,
      runAgent: (request) => agentRuns.push(request) && runAgent(request),
      redactor: createRedactor(credentials),
      journal: {
        read: async (name) => saved.get(name),
        async write(entries) {
          if (diesAt?.test(JSON.stringify(entries))) throw new Error('died');
          for (const [name, value] of Object.entries(entries)) saved.set(name, Buffer.from(value));
        },
      },
      earlier: last && { read: async (name) => last.get(name) },
      meter: {
        remainingUsd: async () => 1,
        record: async () => {},
        total: async () => ({ costUsd: 0, inputTokens: 0, outputTokens: 0, isEstimated: false }),
      },
      destination: {
        author: async () => ({ name: 'Lathe', email: 'lathe@example.com' }),
        clear: async () => undefined,
      },
      signal,
      provenance: async () => ({}),
      givesUpOn: () => false,
    });
  }

  function nextSegment(continuation) {
    legs.unshift(new Map());
    Object.assign(task, { leg: task.leg + 1, continuation });
    return runOnNewMachine();
  }

  /** Gives the file's path. */
  async function download(name) {
    const path = join(dir, name);
    await writeDownload({ read: async (entry) => legs[0].get(entry) }, name, { path, searchPath });
    return path;
  }
  return { sh, task, agentRuns, runOnNewMachine, nextSegment, download };
}
