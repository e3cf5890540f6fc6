import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { applyingCommand } from '../../lib/domain/messages/result/left-out.ts';
import { NO_SPENDING } from '../../lib/domain/outcome/spending.ts';
import { UnsavedSandboxes } from '../../lib/features/fleet/worker/unsaved-sandboxes.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { openSandboxProvider } from '../../lib/infra/sandbox/registry.ts';
import { Archiver } from '../../lib/task/archive/archiver.ts';
import { DependencyManager } from '../../lib/task/dependencies/dependency-manager.ts';
import { writeDownload } from '../../lib/task/pipeline/record/downloads.ts';
import { runTask } from '../../lib/task/pipeline/run-task.ts';
import { createAgentRunner } from '../../lib/task/runners/run-agent.ts';
import { Workspace } from '../../lib/task/workspace/workspace.ts';
import { removeFolder } from '../../lib/util/files.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { AUTHOR, journalIn, openProject } from './project.ts';

export const RUN_FOLDER = 'lathe:.lathe/runs/pr-1/run_local';

/** An agent's line of shell that waits until the test stops it or lets it go on. */
export const WAIT = 'touch "$HOME/waits"; while [ -e "$HOME/waits" ]; do sleep 0.05; done';

/** An agent's script that does one thing at first, and another in a round of repair. */
export function inTurns(first, repair) {
  return `if grep -q '^## Your work did not pass' .lathe/brief.md; then ${repair}; else ${first}; fi`;
}

/** An agent's line of shell that gives a structured result. */
export function result(fields) {
  return `echo '${JSON.stringify({ status: 'done', summary: 'Done.', ...fields })}' > .lathe/result.json`;
}

/** The whole pipeline on a project of this machine. `agent` is a shell script, and `ports` replace the usual ones. */
export async function localTask({
  agent = 'date +%N >> notes.txt; echo Noted.',
  credentials = [],
  ports = {},
  variables = {},
  ...project
} = {}) {
  const { dir, cwd, settings, sh, task } = await openProject({
    ...project,
    variables: { LATHE_RUNNER_COMMAND: `set -e\n${agent}`, ...variables },
  });
  const { searchPath } = settings;
  const sandboxes = await openSandboxProvider(settings.sandbox, searchPath);
  onTestFinished(() => removeFolder(dir));
  const legs = [new Map()];
  const agentRuns = [];
  const mirrors = [];
  const runAgent = createAgentRunner({ settings: settings.agent, searchPath });

  /**
   * Each call is another machine, which has only the journal. It dies instead of the first write that matches.
   * Calls that name the same `disk` are workers of one machine, and find each other's unsaved work.
   */
  async function runOnNewMachine(diesAt = undefined, signal = new AbortController().signal, disk = '') {
    const [saved, last] = legs;
    await mkdir(join(dir, disk), { recursive: true });
    const machine = await mkdtemp(join(dir, disk, 'machine-'));
    const folder = join(machine, 'sprites', 'sprite');
    const owner = { intentId: 'int_local', runId: task.runId, leg: task.leg };
    const mirror = await Mirror.open({ path: join(machine, 'mirror'), searchPath }, { url: cwd });
    mirrors.push(mirror);
    return runTask(task, {
      mirror,
      archiver: new Archiver(mirror),
      workspace: new Workspace(sandboxes.open(folder)),
      unsaved: disk
        ? new UnsavedSandboxes(join(dir, disk), sandboxes, () => new Date()).portFor(owner, folder)
        : undefined,
      dependencyManager: new DependencyManager({ folder: join(machine, 'workshop'), sandboxes, settings }),
      runAgent: (request) => agentRuns.push(request) && runAgent(request),
      redactor: createRedactor(credentials),
      journal: journalIn(saved, diesAt),
      earlier: last && journalIn(last),
      meter: {
        remainingUsd: async () => 1,
        record: async () => {},
        total: async () => NO_SPENDING,
      },
      destination: { author: async () => AUTHOR, clear: async () => undefined },
      signal,
      provenance: async () => ({}),
      givesUpOn: () => false,
      ...ports,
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
    await writeDownload(journalIn(legs[0]), name, { path, searchPath });
    return path;
  }

  /** Resolves once the agent with this index is at `WAIT`. By default, that is the next one to start. */
  async function waitingAgent(index = agentRuns.length) {
    const flag = () => join(agentRuns[index].sandbox.id, 'home', 'waits');
    await expect.poll(() => index < agentRuns.length && existsSync(flag()), { timeout: 60_000 }).toBe(true);
    return {
      read: (path) => readFile(join(agentRuns[index].sandbox.id, 'workspace', path), 'utf8'),
      goOn: () => rm(flag()),
    };
  }

  /** Runs the command that hands a patch over, in the project's own checkout. */
  const apply = (report) => sh(applyingCommand(report, () => false));

  /** A file in the run's folder on the control branch. */
  const archived = (name) => sh(`git cat-file blob ${RUN_FOLDER}/${name}`);
  const archivedFiles = async () => (await sh(`git ls-tree -r --name-only ${RUN_FOLDER}`)).split('\n');
  const summary = async () => JSON.parse(await archived('summary.json'));

  return {
    ...{ dir, sh, task, agentRuns, mirrors, runOnNewMachine, nextSegment, waitingAgent },
    ...{ download, apply, archived, archivedFiles, summary },
  };
}
