import { sha256 } from '../config/digest.ts';
import { changedPaths, type PathChange, readableDiff, type TreePair } from '../git/diff.ts';
import { readBlobs } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { listTree, MODE } from '../git/trees.ts';
import { exhibitOf } from '../messages/exhibit.ts';
import { type Excerpt, excerpt } from '../outcome/excerpt.ts';
import type { Hold, Outcome } from '../outcome/outcome.ts';
import type { LostTest } from '../outcome/verification.ts';
import { holdFor, isWorkflow, type PatchedPath, type PatchFacts } from '../policy/patch-gate.ts';
import { inspectChange } from './inspect.ts';
import { saveDiff } from './progress.ts';
import type { Task, TaskPorts } from './task.ts';
import { verify } from './verify.ts';

/** What stops the change from one whole tree to the next from being pushed, if anything does. */
export async function objectionTo(
  push: TreePair & { onto: string; isNewBranch: boolean },
  task: Task,
  ports: TaskPorts,
): Promise<Outcome | undefined> {
  const { mirror, redactor } = ports;
  const { onto, isNewBranch } = push;
  if (onto !== task.source.head.sha) {
    const { findings } = await inspectChange(push, ports);
    if (findings.length > 0) return { kind: 'secret-stopped', findings: excerpt(findings) };
  }
  const edits = await changedPaths(mirror, push);
  const paths = await gateFacts(edits, ports);
  if (!task.mayPushWorkflows && paths.some(({ path }) => isWorkflow(path))) {
    return { kind: 'handed-over', obstacle: 'no-workflows' };
  }
  const verification = await verify({ tree: push.after, onto }, task, ports);
  if (!verification) return { kind: 'canceled' };
  const failsVerification = verification.status === 'failed';
  const lost = verification.lostTests?.total ? verification.lostTests : undefined;
  const hold = await holdOn(
    push.before,
    { paths, failsVerification, losesTests: Boolean(lost) },
    task,
    ports,
  );
  const digest = digestOf(edits, lost ?? failsVerification);
  const approved = task.continuation?.kind === 'publish' ? task.continuation.approval?.digest : undefined;
  // Whoever approved a patch that failed has no quarrel with its passing.
  if (!hold || approved === digest || (!lost && approved === digestOf(edits, true))) return undefined;

  const diff = exhibitOf(await redactor.redact(await readableDiff(mirror, push, { everyByte: true })));
  // An approval covers what was shown, so what cannot be shown whole cannot be approved.
  if (diff === undefined) return { kind: 'handed-over', obstacle: 'unshowable' };
  await saveDiff(ports.journal, diff);
  return { kind: 'held', hold, digest, onto, isNewBranch };
}

/** Of paths, modes and contents, so an approval outlasts a push to other files, unless that makes it fail or lose tests. */
function digestOf(edits: PathChange[], fault: boolean | Excerpt<LostTest>): string {
  return sha256(JSON.stringify([edits, fault]));
}

/** What the gate would hold a patch for, for someone who is to apply it by hand. */
export async function risksIn(change: TreePair, task: Task, ports: TaskPorts): Promise<Hold | undefined> {
  const paths = await gateFacts(await changedPaths(ports.mirror, change), ports);
  const hold = await holdOn(task.source.head.sha, { paths }, task, ports);
  return hold?.reasons[0]?.rule === 'always' ? undefined : hold;
}

async function holdOn(
  treeBefore: string,
  patch: Pick<PatchFacts, 'paths' | 'failsVerification' | 'losesTests'>,
  { plan, policy }: Task,
  { mirror }: TaskPorts,
): Promise<Hold | undefined> {
  const filesBefore = (await listTree(mirror, treeBefore)).length;
  return holdFor({ ...patch, filesBefore, scope: plan?.files.map(({ path }) => path) }, policy);
}

async function gateFacts(edits: PathChange[], { mirror }: TaskPorts): Promise<PatchedPath[]> {
  const written = new Set(edits.map(({ after }) => after?.id));
  const links = edits.flatMap(({ after }) => (after?.mode === MODE.link ? after.id : []));
  const targets = await readBlobs(mirror, links);
  return edits.map(({ path, before, after }) => ({
    path: pathText(path),
    isDeleted: !after && !written.has(before?.id),
    isSubmodule: before?.mode === MODE.submodule || after?.mode === MODE.submodule,
    linkTarget: after?.mode === MODE.link ? targets.get(after.id)?.toString() : undefined,
  }));
}
