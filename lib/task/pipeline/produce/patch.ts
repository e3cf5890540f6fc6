import { excerpt } from '../../../domain/outcome/excerpt.ts';
import type { Outcome } from '../../../domain/outcome/outcome.ts';
import type { DroppedEdit, Improvement } from '../../../domain/outcome/report.ts';
import { type Change, type Merge, startingPoint } from '../../../infra/git/change.ts';
import { changedPaths, readableDiff, type TreePair } from '../../../infra/git/diff.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { isAncestor } from '../../../infra/git/objects.ts';
import { partWithin } from '../../../infra/git/patch-part.ts';
import { type GitPath, gitPath, pathText } from '../../../infra/git/paths.ts';
import { isFullDisk } from '../../../util/full-disk.ts';
import type { SeenSecret } from '../../../util/redact/redactor.ts';
import { REPEATED_BYTES } from '../../archive/allowance.ts';
import { lfsContentIn } from '../../content/lfs-edits.ts';
import { withContent } from '../../content/take.ts';
import { testEditsIn } from '../../harness/test-files/test-edits.ts';
import { exportOntoBranch } from '../../instructions/export.ts';
import { originalOf } from '../../instructions/placement.ts';
import { outOfReach } from '../../workspace/conflicts.ts';
import type { Export } from '../../workspace/export.ts';
import { type Snapshot, takeSnapshot } from '../../workspace/snapshot.ts';
import { withRecord } from '../improvement.ts';
import { MODES } from '../modes.ts';
import { withoutCredentials } from '../own-credentials.ts';
import type { Prepared, View } from '../prepare/prepared.ts';
import type { Work } from '../progress.ts';
import { risksIn } from '../publish/gate-patch.ts';
import { Interruption, type Source, type Task, type TaskPorts } from '../task.ts';
import type { Session } from './agent-session.ts';
import { inspectChange } from './inspect.ts';

const ATTEMPTS = 3;
const LISTED_CONFLICTS = 20;
/** A little more than a check run can show. */
export const SHOWN_DIFF_CHARACTERS = 70_000;

export interface Patch {
  fields: Pick<Work, 'change' | 'files' | 'dropped' | 'testEdits' | 'secrets' | 'instructing'>;
  /** Set when the patch is not to be pushed, even if the agent ended well. */
  outcome?: Outcome;
  diff?: string;
  /** The dropped ones too, without the largest if it would be long. */
  everyEdit?: string;
  leftOut?: Export['leftOut'];
  seenSecrets?: SeenSecret[];
}

export function noPatch(outcome?: Outcome): Patch {
  return { fields: { files: excerpt([]), dropped: excerpt([]), testEdits: excerpt([]) }, outcome };
}

/** Takes the agent's change out of the workspace. It retries here, since a thrown error would start a second agent. */
export async function takePatch(
  task: Task,
  ports: TaskPorts,
  { prepared, content, dependencies }: Session,
  improvement?: Improvement,
): Promise<Patch> {
  const { mirror, workspace, signal } = ports;
  const reading = { sandbox: workspace.sandbox, mirror, content, artifacts: dependencies?.artifacts ?? [] };
  for (let attempt = 1; ; attempt++) {
    try {
      const stored = await takeSnapshot(reading.sandbox, prepared.checkout, reading.artifacts);
      const { merge, ...view } = await originOf(task, prepared, stored);
      const snapshot = await withContent(stored, view.startTree, reading);
      const exported = await exportOntoBranch(mirror, snapshot, { ...view, standIns: prepared.standIns });
      const trees = improvement
        ? await withRecord(mirror, exported.change, task, improvement)
        : exported.change;
      const lfs = await lfsContentIn(mirror, trees, { ...view.boundary, tree: snapshot.tree });
      const change = { ...trees, lfs, merge: merge && reopening(merge, exported.dropped) };
      const patch = await judgePatch(task, ports, { ...exported, change }, prepared.feedsInstructions);
      // A later turn may take the secret out, and this would still be archived.
      const everyEdit = patch.fields.secrets
        ? undefined
        : await diffWithin(mirror, exported.everyEdit, REPEATED_BYTES);
      return { ...patch, everyEdit, leftOut: exported.leftOut };
    } catch (error) {
      if (isFullDisk(error)) throw error;
      if (attempt < ATTEMPTS) continue;
      if (signal.reason instanceof Interruption) throw signal.reason;
      const reason = await ports.redactor.redact((error as Error).message);
      return noPatch({ kind: 'error', reason: reason.slice(0, 4000) });
    }
  }
}

/** What the agent's files are compared with: the head, or git's own merge if the agent has merged the base. */
async function originOf(
  { source }: Task,
  prepared: Prepared,
  snapshot: Snapshot,
): Promise<View & { merge?: Merge }> {
  const { mirror } = prepared.checkout;
  const { unmerged, tree: after } = snapshot;
  const merge = await mergeIn(mirror, snapshot, source);
  const start = await startingPoint(mirror, source.head.sha, merge);
  const view = start.merged === prepared.merged ? prepared : await prepared.viewOf(start.tree);
  if (!merge || !start.merged) return view;
  // A conflict need have no markers, so one that the agent has neither edited nor staged is still open.
  const edited = new Set(
    (await changedPaths(mirror, { before: view.startTree, after })).map(({ path }) => path),
  );
  const hidden = await outOfReach(mirror, start, view);
  const isSettled = (path: GitPath): boolean => {
    const place = hidden.includes(path) ? undefined : view.placeOf(path);
    return place !== undefined && (edited.has(place) || !unmerged.includes(place));
  };
  return { ...view, merge: { ...merge, conflicts: start.conflicts.filter(isSettled) } };
}

/** The agent's git directory is its own word, so only a commit of the approved base or default branch counts. */
async function mergeIn(
  mirror: Mirror,
  { reachedBase, reachedTrunk }: Snapshot,
  { head, base, trunk }: Source,
): Promise<Omit<Merge, 'conflicts'> | undefined> {
  for (const [reached, { sha, branch }] of [
    [reachedBase, base],
    [reachedTrunk, trunk],
  ] as const) {
    if (reached && !(await isAncestor(mirror, reached, head.sha)) && (await isAncestor(mirror, reached, sha)))
      return { base: reached, branch };
  }
  return undefined;
}

/** Where the agent's resolution was left out, git's half of the file would pass for one. */
function reopening(merge: Merge, dropped: DroppedEdit[]): Merge {
  // A file that is now ignored was untracked, and the patch has that.
  const lost = new Set<string>(
    dropped.flatMap(({ path, because }) =>
      because === 'ignored' ? [] : (originalOf(gitPath(path)) ?? gitPath(path)),
    ),
  );
  return { ...merge, conflicts: merge.conflicts.filter((path) => !lost.has(path)) };
}

export function conflictList(paths: GitPath[]): string {
  const more = paths.length > LISTED_CONFLICTS ? [`and ${paths.length - LISTED_CONFLICTS} more`] : [];
  return [...paths.slice(0, LISTED_CONFLICTS).map(pathText), ...more].join('\n');
}

async function diffWithin(mirror: Mirror, change: TreePair, bytes: number): Promise<string> {
  return readableDiff(mirror, (await partWithin(mirror, change, bytes)).part);
}

/** All that can be said of a change without knowing the commit that it will go on. */
export async function judgePatch(
  task: Task,
  ports: TaskPorts,
  { change: given, dropped }: { change: Change; dropped: DroppedEdit[] },
  feedsInstructions: Prepared['feedsInstructions'] = () => false,
): Promise<Patch> {
  const { mirror } = ports;
  const { files, findings, ownValues, seen, redactor } = await inspectChange(given, ports);
  const change = await withoutCredentials(mirror, given, ownValues);
  const testEdits = files.length > 0 ? await testEditsIn(mirror, change) : [];
  // Even a file's name may be the secret.
  const hidden = <T extends { path: string }>(edit: T): T => ({
    ...edit,
    path: redactor.redactQuickly(edit.path),
  });
  const { part, omitted } = await partWithin(mirror, change, task.limits.patchBytes);
  const isOversize = omitted.length > 0 || dropped.some(({ because }) => because === 'too-large');
  const instructing = files.map(({ path }) => path).filter(feedsInstructions);
  const isEmpty = files.length === 0 && !change.merge;
  const outcome = outcomeOfPatch(task, change, { isEmpty, isOversize });
  return {
    fields: {
      change: isEmpty ? undefined : change,
      files: excerpt(files),
      testEdits: excerpt(testEdits.map(hidden)),
      dropped: excerpt(dropped.map(hidden)),
      instructing,
      secrets: findings.length > 0 ? excerpt(findings) : undefined,
    },
    seenSecrets: seen,
    outcome:
      outcome?.kind === 'handed-over'
        ? { ...outcome, risks: await risksIn({ ...change, instructing }, task, ports) }
        : outcome,
    diff: (await redactor.redact(await readableDiff(mirror, part))).slice(0, SHOWN_DIFF_CHARACTERS),
  };
}

function outcomeOfPatch(
  task: Task,
  { merge }: Change,
  { isEmpty, isOversize }: { isEmpty: boolean; isOversize: boolean },
): Outcome | undefined {
  if (MODES[task.mode].mergesBase && merge?.base !== task.source.base.sha)
    return { kind: 'agent-failed', reason: 'The agent abandoned the merge.' };
  if (isOversize) return { kind: 'handed-over', obstacle: 'oversize' };
  if (isEmpty) return { kind: 'unchanged' };
  return task.source.isFork ? { kind: 'handed-over', obstacle: 'fork' } : undefined;
}
