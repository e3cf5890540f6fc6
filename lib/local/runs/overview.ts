import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { hypothesisIn } from '../../domain/messages/improvement.ts';
import { HARNESS_BRANCHES, SKILL_BRANCHES, TASK_BRANCHES } from '../../domain/policy/policy-names.ts';
import { listFiles, textsOf } from '../../infra/git/listing.ts';
import { type ArchivedRun, archivedRuns } from '../../task/archive/history.ts';
import { IMPROVEMENTS } from '../../task/pipeline/improvement.ts';
import { ignoreMissing } from '../../util/files.ts';
import { type Clone, WORKSPACES_FOLDER } from '../clone/clone.ts';
import type { Control } from '../clone/control.ts';
import { SavedRuns, type Waiting, waitingFor } from './saved-runs.ts';

type RunRow = Record<
  'run_id' | 'subject' | 'mode' | 'outcome' | 'verification' | 'runner' | 'ended_at' | 'title',
  string
> & { cost_usd: number | null };

/** What `lathe ls --json` prints. docs/using/cli.md describes the format. */
export interface Overview {
  worktrees: { path: string; kind: 'yours' | 'control' | 'task'; branch: string | null }[];
  branches: string[];
  waiting: { run_id: string; subject: string; state: Waiting; title: string }[];
  runs: RunRow[];
  improvements: { id: string; hypothesis: string }[];
}

/** From the clone alone, with no network. */
export async function overviewOf(control: Control): Promise<Overview> {
  const { clone } = control;
  const tip = await control.tip();
  return {
    worktrees: await worktreesOf(clone),
    branches: await clone.branchesBelow(TASK_BRANCHES, HARNESS_BRANCHES, SKILL_BRANCHES),
    waiting: (await new SavedRuns(clone).all()).map((run) => ({
      run_id: run.task.runId,
      subject: run.task.source.subject,
      state: waitingFor(run) ?? 'unfinished',
      title: run.task.input.title,
    })),
    runs: (await archivedRuns(clone.gitDir, tip)).map(runRow),
    improvements: await improvementsAt(clone, tip),
  };
}

async function worktreesOf(clone: Clone): Promise<Overview['worktrees']> {
  const known = await clone.worktrees();
  const folder = join(clone.root, WORKSPACES_FOLDER);
  const names = (await readdir(folder).catch(ignoreMissing)) ?? [];
  const workspaces = names.filter((name) => /^task-[\w-]+$/.test(name)).map((name) => join(folder, name));
  return [
    ...known.map(({ path, branch = null }) => ({
      path,
      kind: path === clone.controlFolder ? ('control' as const) : ('yours' as const),
      branch,
    })),
    ...workspaces
      .filter((path) => !known.some((worktree) => worktree.path === path))
      .map((path) => ({ path, kind: 'task' as const, branch: null })),
  ];
}

function runRow(run: ArchivedRun): RunRow {
  return {
    run_id: run.runId,
    subject: run.subject,
    mode: run.mode,
    outcome: run.outcome.kind,
    verification: run.verification.status,
    runner: run.runner,
    cost_usd: run.cost.usd,
    ended_at: run.timings.ended_at,
    title: run.source.title,
  };
}

async function improvementsAt({ gitDir }: Clone, tip: string): Promise<Overview['improvements']> {
  const all = await listFiles(gitDir, tip, [IMPROVEMENTS]);
  const files = all.filter(({ name }) => name.endsWith('/summary.md'));
  return Array.from(await textsOf(gitDir, files), ([name, page]) => ({
    id: name.slice(IMPROVEMENTS.length, name.lastIndexOf('/')),
    hypothesis: hypothesisIn(page),
  }));
}
