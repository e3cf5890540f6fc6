import { findingText } from '../../../domain/messages/result/secrets.ts';
import { excerpt } from '../../../domain/outcome/excerpt.ts';
import type { Hold, Outcome } from '../../../domain/outcome/outcome.ts';
import { holdFor, isWorkflow, type PatchedPath, type PatchFacts } from '../../../domain/policy/patch-gate.ts';
import type { Step } from '../../../infra/git/change.ts';
import { changedPaths, type PathChange, type TreePair } from '../../../infra/git/diff.ts';
import { readBlobs } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { editTree, listTree, MODE } from '../../../infra/git/trees.ts';
import { sha256 } from '../../../util/digest.ts';
import { isSetup } from '../modes.ts';
import { inspectChange } from '../produce/inspect.ts';
import type { Work } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import { candidateOf, verify } from '../verify/verify.ts';
import { saveForApproval } from './held-diff.ts';
import { messageToApprove } from './message.ts';

/** What stops the change from one whole tree to the next from being pushed, if anything does. */
export async function objectionTo(
  push: Step & { isNewBranch: boolean },
  work: Work,
  task: Task,
  ports: TaskPorts,
): Promise<Outcome | undefined> {
  const { mirror } = ports;
  const { onto, merged, isNewBranch } = push;
  const withLfsContent = { ...push, after: await editTree(mirror, push.after, push.lfsFiles ?? []) };
  const isKnownClean = !work.secrets && onto === task.source.head.sha;
  const { findings, redactor } = isKnownClean
    ? { findings: [], redactor: ports.redactor }
    : await inspectChange(withLfsContent, ports);
  if (findings.some(({ isOwn }) => isOwn)) return { kind: 'secret-stopped', findings: excerpt(findings) };
  const edits = await changedPaths(mirror, push);
  const paths = await gateFacts(edits, work, ports);
  if (!task.mayPushWorkflows && paths.some(({ path }) => isWorkflow(path))) {
    return { kind: 'handed-over', obstacle: 'no-workflows' };
  }
  const verification = await verify(candidateOf(push), task, { ...ports, redactor });
  if (!verification) return { kind: 'canceled' };
  const failsVerification = verification.status === 'failed';
  const lost = verification.lostTests?.total ? verification.lostTests : undefined;
  const hold = await holdOn(
    push.before,
    { paths, failsVerification, losesTests: Boolean(lost), secrets: findings.map(findingText) },
    task,
    ports,
  );
  // Of paths, modes and contents, so an approval outlasts a push to other files, unless that makes it fail or lose tests.
  const digestIf = (fails: boolean): string =>
    sha256(JSON.stringify([edits, fails, ...[merged, lost].filter(Boolean)]));
  const digest = digestIf(failsVerification);
  const approved = task.continuation?.kind === 'publish' ? task.continuation.approval?.digest : undefined;
  // An approval of a patch that failed also covers it once it passes.
  if (!hold || approved === digest || approved === digestIf(true)) return undefined;

  const causes = (): Set<string> =>
    new Set([...findings.map(({ path }) => path), ...causesOf(hold, paths, task)]);
  const shown = await saveForApproval(withLfsContent, causes, { ...ports, redactor });
  const reasons = hold.reasons.map(({ rule, paths: { first, total } }) => ({
    rule,
    paths: { first: first.map(redactor.redactQuickly), total },
  }));
  const message = await messageToApprove(push, work, task, { ...ports, redactor });
  return { kind: 'held', hold: { ...hold, reasons, message, shown }, digest, onto, merged, isNewBranch };
}

/** A hold names only the first few, so the gate is asked about each of the others. */
function causesOf({ reasons }: Hold, paths: PatchedPath[], { plan, policy }: Task): Set<string> {
  const named = reasons.flatMap((reason) => reason.paths.first);
  const cutShort = reasons.filter(({ paths }) => paths.total > paths.first.length).map(({ rule }) => rule);
  const scope = plan?.files.map(({ path }) => path);
  const isCause = (path: PatchedPath): boolean | undefined =>
    (path.isDeleted && cutShort.includes('mass-deletion')) ||
    holdFor({ paths: [path], filesBefore: 0, scope }, policy)?.reasons.some(({ rule }) =>
      cutShort.includes(rule),
    );
  return new Set([...named, ...(cutShort.length > 0 ? paths.filter(isCause) : []).map(({ path }) => path)]);
}

/** What the gate would hold a patch for, for someone who is to apply it by hand. */
export async function risksIn(
  change: TreePair & Pick<Work, 'instructing'>,
  task: Task,
  ports: TaskPorts,
): Promise<Hold | undefined> {
  const paths = await gateFacts(await changedPaths(ports.mirror, change), change, ports);
  const hold = await holdOn(task.source.head.sha, { paths }, task, ports);
  return hold?.reasons[0]?.rule === 'always' ? undefined : hold;
}

async function holdOn(
  treeBefore: string,
  patch: Pick<PatchFacts, 'paths' | 'failsVerification' | 'losesTests' | 'secrets'>,
  { plan, policy, mode }: Task,
  { mirror }: TaskPorts,
): Promise<Hold | undefined> {
  const filesBefore = (await listTree(mirror, treeBefore)).length;
  return holdFor(
    { ...patch, filesBefore, isProposal: isSetup({ mode }), scope: plan?.files.map(({ path }) => path) },
    policy,
  );
}

async function gateFacts(
  edits: PathChange[],
  { instructing }: Pick<Work, 'instructing'>,
  { mirror }: TaskPorts,
): Promise<PatchedPath[]> {
  const written = new Set(edits.map(({ after }) => after?.id));
  const links = edits.flatMap(({ after }) => (after?.mode === MODE.link ? after.id : []));
  const targets = await readBlobs(mirror, links);
  return edits.map(({ path, before, after }) => ({
    path: pathText(path),
    isDeleted: !after && !written.has(before?.id),
    isSubmodule: before?.mode === MODE.submodule || after?.mode === MODE.submodule,
    feedsInstructions: instructing?.includes(pathText(path)),
    linkTarget: after?.mode === MODE.link ? targets.get(after.id)?.toString() : undefined,
  }));
}
