import type { RunReport } from '../../domain/outcome/report.ts';
import { verificationIn } from '../../domain/outcome/tree-check.ts';
import type { Verification } from '../../domain/outcome/verification.ts';
import { treeOf } from '../../infra/git/objects.ts';
import { openCodebases } from './codebase.ts';
import { isSetup } from './modes.ts';
import { openBaselines } from './prepare/baseline.ts';
import { missingInEither } from './prepare/content.ts';
import { knowingSecrets } from './produce/inspect.ts';
import { produce } from './produce/produce.ts';
import { mergeOf } from './produce/update.ts';
import { type Ending, recall, type Work } from './progress.ts';
import { publish } from './publish/publish.ts';
import { replyToThreads } from './publish/reply.ts';
import { record } from './record/record.ts';
import { heedAndVerify } from './steer/heed.ts';
import { type CallerPorts, Interruption, type Task, type TaskPorts } from './task.ts';
import { isToBeUsed } from './verify/repair.ts';

/** The whole pipeline. Called again with the same journal, on any machine, it goes on where it stopped. */
export async function runTask(task: Task, given: CallerPorts): Promise<RunReport> {
  const ended = new AbortController();
  const codebases = openCodebases(task, { ...given, signal: AbortSignal.any([given.signal, ended.signal]) });
  const baselines = openBaselines(task, { ...given, codebases });
  // On the disk, since the journal may be out of reach.
  const noteStop = (): void => {
    if (given.signal.reason instanceof Interruption) void given.unsaved?.amend({ wasStopped: true });
  };
  given.signal.addEventListener('abort', noteStop);
  try {
    return await runSteps(task, { ...given, codebases, baselines });
  } finally {
    given.signal.removeEventListener('abort', noteStop);
    // A run that left nothing to verify has no use for its baseline.
    ended.abort();
    await baselines.settled();
  }
}

async function runSteps(task: Task, ports: TaskPorts): Promise<RunReport> {
  const work = await heedAndVerify(task, await produce(task, ports), ports);
  const ending = await publish(task, work, knowingSecrets(ports, work));
  if (ending.outcome.kind === 'pushed' && work.turns > 0 && !isSetup(task))
    await rememberPush(ending.outcome, ports);
  const replied = await replyToThreads(task, work, ending.outcome, ports);
  const verification = await verificationOf(task, work, ending, ports);
  const blocked = ports.codebases.blockedWith([...work.blocked, ...(verification?.blocked ?? [])]);
  const missingContent = missingInEither(work.missingContent, verification?.missingContent);
  const archival = await record(
    task,
    { ...work, missingContent, verification, blocked, replied },
    ending,
    ports,
  );
  return {
    outcome: ending.outcome,
    agentSummary: work.agentSummary,
    citedFiles: work.citedFiles,
    replies: replied,
    commitNotes:
      ending.outcome.kind === 'pushed' ? (await recall(ports.journal, 'commit'))?.notes : undefined,
    files: work.files,
    dropped: work.dropped,
    missingContent,
    unreadInstructions: work.unreadInstructions,
    testEdits: work.testEdits,
    merge: mergeOf(task, work, ports.redactor),
    plan: ending.outcome.kind === 'planned' ? work.plan : undefined,
    improvement: work.improvement,
    trials: isSetup(task) ? await recall(ports.journal, 'trials') : undefined,
    setup: work.setup,
    verification,
    repairs: work.repairs,
    blocked,
    absentServers: work.absentServers,
    spending: await ports.meter.total(),
    durationMs: ending.at - work.startedAt,
    sandbox: work.sandbox,
    archival,
  };
}

/** None where a later turn has left work that was not checked. */
async function verificationOf(
  { source: { head } }: Task,
  work: Work,
  { outcome }: Ending,
  { journal, mirror }: TaskPorts,
): Promise<Verification | undefined> {
  const isOfPresentSettings =
    outcome.kind === 'already-verified' || (outcome.kind === 'unproven' && !work.change);
  const ofPresentSettings = isOfPresentSettings ? (await recall(journal, 'trials'))?.present : undefined;
  const ofHead = outcome.kind === 'checked' ? outcome.check : ofPresentSettings;
  if (ofHead) {
    await mirror.obtain(head.sha, head.ref);
    return verificationIn(ofHead, { tree: await treeOf(mirror, head.sha), onto: head.sha });
  }
  return isToBeUsed(work.outcome) && outcome.kind !== 'secret-stopped'
    ? recall(journal, 'verification')
    : undefined;
}

/** The agent knows its own commit, so its next turn is told what has changed since that. */
async function rememberPush(
  { commit, parent }: { commit: string; parent: string },
  { memory }: TaskPorts,
): Promise<void> {
  const known = await memory?.recall();
  if (known?.headSha === parent) await memory?.keep({ ...known, headSha: commit });
}
