import { patchOf, readableDiff, type TreePair } from '../git/diff.ts';
import { testEditsIn } from '../harness/test-edits.ts';
import { excerpt } from '../outcome/excerpt.ts';
import type { Outcome } from '../outcome/outcome.ts';
import type { DroppedEdit, Improvement } from '../outcome/report.ts';
import { isFullDisk } from '../sandbox/full-disk.ts';
import { exportChange } from '../workspace/export.ts';
import { risksIn } from './gate-patch.ts';
import { withRecord } from './improvement.ts';
import { inspectChange } from './inspect.ts';
import type { Prepared } from './prepared.ts';
import type { Work } from './progress.ts';
import { Interruption, type Task, type TaskPorts } from './task.ts';

const ATTEMPTS = 3;
/** A little more than a check run can show. */
export const SHOWN_DIFF_CHARACTERS = 70_000;

export interface Patch {
  fields: Pick<Work, 'change' | 'files' | 'dropped' | 'testEdits'>;
  /** Set when the patch is not to be pushed, even if the agent ended well. */
  outcome?: Outcome;
  diff?: string;
  /** The dropped ones too. */
  everyEdit?: string;
}

export function noPatch(outcome?: Outcome): Patch {
  return { fields: { files: excerpt([]), dropped: excerpt([]), testEdits: excerpt([]) }, outcome };
}

/** Takes the agent's change out of the workspace. It tries again here: thrown, a fault would start a second agent. */
export async function takePatch(
  task: Task,
  ports: TaskPorts,
  {
    prepared,
    leftovers,
    improvement,
  }: { prepared: Prepared; leftovers: string[]; improvement?: Improvement },
): Promise<Patch> {
  const { mirror, workspace, signal } = ports;
  for (let attempt = 1; ; attempt++) {
    try {
      const session = {
        before: prepared.startTree,
        after: await workspace.snapshot(prepared.checkout, leftovers),
      };
      const exported = await exportChange(mirror, session, prepared.boundary);
      const change = improvement
        ? await withRecord(mirror, exported.change, task, improvement)
        : exported.change;
      const patch = await judgePatch(task, ports, { ...exported, change });
      if (patch.outcome?.kind === 'secret-stopped') return patch;
      return { ...patch, everyEdit: await readableDiff(mirror, exported.everyEdit) };
    } catch (fault) {
      if (isFullDisk(fault)) throw fault;
      if (attempt < ATTEMPTS) continue;
      if (signal.reason instanceof Interruption) throw signal.reason;
      const reason = await ports.redactor.redact((fault as Error).message);
      return noPatch({ kind: 'error', reason: reason.slice(0, 4000) });
    }
  }
}

/** All that can be said of a change without knowing the commit that it will go on. */
export async function judgePatch(
  task: Task,
  ports: TaskPorts,
  { change, dropped }: { change: TreePair; dropped: DroppedEdit[] },
): Promise<Patch> {
  const { mirror, redactor } = ports;
  const { files, findings } = await inspectChange(change, ports);
  // Even a file's name may be the secret.
  if (findings.length > 0) return noPatch({ kind: 'secret-stopped', findings: excerpt(findings) });
  const isOversize =
    dropped.some(({ because }) => because === 'too-large') ||
    (await patchOf(mirror, change)).length > task.limits.patchBytes;
  const outcome = outcomeOfPatch(task, files.length, isOversize);
  return {
    fields: {
      change: files.length > 0 ? change : undefined,
      files: excerpt(files),
      testEdits: excerpt(files.length > 0 ? await testEditsIn(mirror, change) : []),
      dropped: excerpt(dropped.map((edit) => ({ ...edit, path: redactor.redactQuickly(edit.path) }))),
    },
    outcome:
      outcome?.kind === 'handed-over' ? { ...outcome, risks: await risksIn(change, task, ports) } : outcome,
    diff: (await redactor.redact(await readableDiff(mirror, change))).slice(0, SHOWN_DIFF_CHARACTERS),
  };
}

function outcomeOfPatch(task: Task, fileCount: number, isOversize: boolean): Outcome | undefined {
  if (isOversize) return { kind: 'handed-over', obstacle: 'oversize' };
  if (fileCount === 0) return { kind: 'unchanged' };
  return task.source.isFork ? { kind: 'handed-over', obstacle: 'fork' } : undefined;
}
