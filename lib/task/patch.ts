import { patchOf, readableDiff } from '../git/diff.ts';
import { excerpt } from '../outcome/excerpt.ts';
import type { Outcome } from '../outcome/outcome.ts';
import { exportChange } from '../workspace/export.ts';
import { type Inspection, inspectChange } from './inspect.ts';
import type { Prepared } from './prepare.ts';
import type { Work } from './progress.ts';
import type { Task, TaskPorts } from './task.ts';

/** A little more than a check run can show. */
const SHOWN_DIFF_CHARACTERS = 70_000;

export interface Patch {
  fields: Pick<Work, 'change' | 'isWithheld' | 'files' | 'dropped'>;
  /** Set when the patch is not to be pushed, even if the agent ended well. */
  outcome?: Outcome;
  diff?: string;
  /** The dropped ones too. */
  everyEdit?: string;
}

/** Takes the agent's change out of the workspace, and judges it. */
export async function takePatch(task: Task, ports: TaskPorts, prepared: Prepared): Promise<Patch> {
  const { mirror, redactor } = ports;
  const session = { before: prepared.startTree, after: await ports.workspace.snapshot(prepared.checkout) };
  const { change, everyEdit, dropped } = await exportChange(mirror, session, prepared.boundary);
  const inspection = await inspectChange(
    change,
    { policy: task.policy, filesBefore: prepared.fileCount },
    ports,
  );
  const fields = {
    isWithheld: inspection.objection !== undefined,
    files: excerpt(inspection.files),
    dropped: excerpt(dropped.map((edit) => ({ ...edit, path: redactor.redactQuickly(edit.path) }))),
  };
  if (inspection.objection?.kind === 'secret-stopped') return { fields, outcome: inspection.objection };
  const isOversize =
    dropped.some(({ because }) => because === 'too-large') ||
    (await patchOf(mirror, change)).length > task.limits.patchBytes;
  return {
    fields: { ...fields, change: inspection.files.length > 0 ? change : undefined },
    outcome: outcomeOfPatch(task, inspection, isOversize),
    diff: (await redactor.redact(await readableDiff(mirror, change))).slice(0, SHOWN_DIFF_CHARACTERS),
    everyEdit: await readableDiff(mirror, everyEdit),
  };
}

function outcomeOfPatch(
  task: Task,
  { files, objection }: Inspection,
  isOversize: boolean,
): Outcome | undefined {
  if (objection) return objection;
  if (isOversize) return { kind: 'handed-over', obstacle: 'oversize' };
  if (files.length === 0) return { kind: 'unchanged' };
  return task.source.isFork ? { kind: 'handed-over', obstacle: 'fork' } : undefined;
}
