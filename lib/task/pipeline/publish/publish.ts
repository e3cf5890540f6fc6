import { causeText } from '../../../domain/messages/result/outcome.ts';
import type { Obstacle, Outcome } from '../../../domain/outcome/outcome.ts';
import { type Change, type Merge, putOn, type Step } from '../../../infra/git/change.ts';
import { isAncestor } from '../../../infra/git/objects.ts';
import { demandsSignature, RemoteError } from '../../../infra/git/remote.ts';
import { isSetup, MODES } from '../modes.ts';
import { conflictList } from '../produce/patch.ts';
import { type Ending, type Push, recall, save, type Work } from '../progress.ts';
import { outcomeOfNoChange, stepOfProposal } from '../setup/settle.ts';
import type { Signer, Task, TaskPorts } from '../task.ts';
import { localCommit, signedCommit } from './commit.ts';
import { objectionTo } from './gate-patch.ts';
import { uploadLfsObjects } from './lfs.ts';

/** How often to start over on a head that moves during the push, before leaving it for later. */
const ROUNDS = 5;

/** Pushes the work if it may be pushed, and settles how the run ended. Safe to repeat. */
export async function publish(task: Task, work: Work, ports: TaskPorts): Promise<Ending> {
  const settled = await recall(ports.journal, 'ending');
  if (settled) return settled;
  const outcome = await deliver(task, work, ports).catch((error: Error) => {
    if (!ports.givesUpOn(error, 'publish')) throw error;
    const reason = ports.redactor.redactQuickly(error.message);
    return work.change ? handOver('unconfirmed', reason) : { kind: 'error' as const, reason };
  });
  const ending = { outcome: withSecrets(outcome, work), at: Date.now() };
  await save(ports.journal, 'ending', ending);
  return ending;
}

/** Work that adds a secret cannot be handed over in the archive, so where it would be, it is stopped. */
function withSecrets(outcome: Outcome, { secrets }: Work): Outcome {
  const isLeftAsItIs = [
    'pushed',
    'already-applied',
    'up-to-date',
    'held',
    'secret-stopped',
    'needs-input',
    'canceled',
  ];
  if (!secrets || isLeftAsItIs.includes(outcome.kind)) return outcome;
  return { kind: 'secret-stopped', findings: secrets, cause: causeText(outcome) };
}

async function deliver(task: Task, work: Work, ports: TaskPorts): Promise<Outcome> {
  if (isSetup(task) && work.outcome?.kind === 'unchanged') return outcomeOfNoChange(task, ports);
  if (work.outcome) return work.outcome;
  const { conclude } = ports.destination;
  if (conclude && MODES[task.mode].endsAs === 'concluded') return conclude(work.proposals ?? []);
  if (!work.change) return { kind: 'unchanged' };
  const { head } = task.source;
  for (let round = 0; round <= ROUNDS; round++) {
    const tip = await ports.mirror.fetch(`refs/heads/${head.branch}`);
    const last = await recall(ports.journal, 'push');
    const settled = last && (await outcomeOfPush(last, tip, task, ports));
    if (settled) return settled;
    if (!tip && !head.isNew) return handOver('branch-gone');
    const stepOf = isSetup(task) ? stepOfProposal : stepFrom;
    const step = await stepOf(tip, { ...work, change: work.change }, task, ports);
    if ('kind' in step) return step;
    const stopped =
      (await objectionTo({ ...step, isNewBranch: !tip }, work, task, ports)) ??
      (await send(step, { tip, last, work }, task, ports));
    if (stopped) return stopped;
  }
  throw new RemoteError('The branch kept moving.');
}

/** Only the remote's refs say whether a push landed. Undefined when it is safe to push again. */
async function outcomeOfPush(
  push: Push,
  tip: string | undefined,
  task: Task,
  ports: TaskPorts,
): Promise<Outcome | undefined> {
  const { sha, parent, merged, from, answer } = push;
  // A branch that was merged and deleted at once lives on in the pull request's ref.
  const head = tip ?? (await ports.mirror.fetch(task.source.head.ref));
  if (head && (await isAncestor(ports.mirror, sha, head)))
    return { kind: 'pushed', commit: sha, parent, merged };
  if (answer?.accepted === false) {
    const maySign = wantedSignature(push) && task.policy.commits.sign === 'auto' && ports.destination.signer;
    return tip === from && !maySign ? handOver('refused', answer.reason) : undefined;
  }
  if (!answer && tip === from) return undefined;
  // It may have landed and been taken out again, and then a second commit would undo someone's decision.
  return handOver('unconfirmed', 'The commit was sent, and is not on the branch now.');
}

/** The agent's change alone on top of the branch, or the reason why that is not to be pushed. */
async function stepFrom(
  tip: string | undefined,
  work: Work & { change: Change },
  task: Task,
  ports: TaskPorts,
): Promise<Step | Outcome> {
  const { mirror } = ports;
  const { head } = task.source;
  const { change } = work;
  if (!tip) await mirror.obtain(head.sha, head.ref);
  const applied = await putOn(mirror, tip ?? head.sha, change);
  if ('conflicts' in applied) return handOver('conflict', conflictList(applied.conflicts));
  const { step, unresolved } = applied;
  if (unresolved.length > 0)
    return handOver(step.onto === head.sha ? 'unresolved' : 'conflict', conflictList(unresolved));
  if (step.after === step.before && !step.merged)
    return { kind: MODES[task.mode].mergesBase ? 'up-to-date' : 'already-applied' };
  if (step.merged && change.merge && !(await isOnItsBranch(change.merge, ports)))
    return handOver('base-rewritten');
  return step;
}

/** A force-push may have taken it off the base to remove a secret, and a merge would bring it back. */
async function isOnItsBranch({ base, branch }: Merge, { mirror }: TaskPorts): Promise<boolean> {
  const tip = await mirror.fetch(`refs/heads/${branch}`);
  return tip !== undefined && isAncestor(mirror, base, tip);
}

/** Makes the commit, saves it, and only then pushes it. An outcome means that nothing was sent. */
async function send(
  step: Step,
  { tip, last, work }: { tip: string | undefined; last: Push | undefined; work: Work },
  task: Task,
  ports: TaskPorts,
): Promise<Outcome | undefined> {
  const { journal, mirror, redactor, destination } = ports;
  const signer = await signerFor(task, ports, last);
  // GitHub would sign a different commit each time, and a repeated push must be the same push.
  const unanswered = last?.isSigned && !last.answer ? last.sha : undefined;
  const sha = signer
    ? (unanswered ??
      (await signedCommit(step, { work, signer }, task, ports).catch((error: Error) => {
        if (!ports.givesUpOn(error, 'publish')) throw error;
        return { problem: redactor.redactQuickly(error.message) };
      })))
    : await localCommit(step, work, task, ports);
  if (typeof sha !== 'string') return handOver('unsignable', sha.problem);
  const veto = await destination.clear({ sha, from: tip });
  if (veto) return veto;
  const upload = await uploadLfsObjects(step, task, ports);
  if (!upload.accepted) return handOver('lfs-refused', await redactor.redact(upload.reason));

  const push = { sha, parent: step.onto, merged: step.merged, from: tip, isSigned: signer !== undefined };
  const { branch } = task.source.head;
  // GitHub's API would also move a branch that was reset meanwhile, and bring back what was taken out.
  if (signer && (await mirror.fetch(`refs/heads/${branch}`)) !== tip) return undefined;
  await save(journal, 'push', push);
  const result = await (signer?.moveBranch({ branch, to: sha, create: !tip }) ??
    mirror.push({ branch, from: tip, to: sha }));
  const answer = result.accepted ? result : { ...result, reason: await redactor.redact(result.reason) };
  await save(journal, 'push', { ...push, answer });
  return undefined;
}

async function signerFor(
  { policy }: Task,
  { destination: { signer } }: TaskPorts,
  last: Push | undefined,
): Promise<Signer | undefined> {
  const { sign } = policy.commits;
  if (sign !== 'auto') return sign ? signer : undefined;
  return last?.isSigned || (last && wantedSignature(last)) || (await signer?.isRequired())
    ? signer
    : undefined;
}

/** Classic branch protection shows itself to the App only by its refusal. */
function wantedSignature({ isSigned, answer }: Push): boolean {
  return !isSigned && demandsSignature(answer);
}

function handOver(obstacle: Obstacle, detail?: string): Outcome {
  return { kind: 'handed-over', obstacle, detail };
}
