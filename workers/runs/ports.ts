import { COMMAND_SPECS, isLearning } from '../../lib/domain/commands/table.ts';
import { type Run, type TaskIntent, threadKey } from '../../lib/domain/intent/intent.ts';
import { requesterOf } from '../../lib/domain/intent/requester.ts';
import { linksOf } from '../../lib/domain/messages/text/file-links.ts';
import { concludeEval, evaluationOf } from '../../lib/features/eval/use-cases/evaluate.ts';
import { openSecrets } from '../../lib/features/secrets/use-cases/open-secrets.ts';
import { concludeLearning } from '../../lib/features/skills/use-cases/learn.ts';
import type { RepositoryClient } from '../../lib/infra/github/github.ts';
import { postReplies } from '../../lib/requests/reporting/post-replies.ts';
import { clearPush } from '../../lib/requests/runs/run-states.ts';
import { earlierSegmentOf } from '../../lib/requests/runs/task-of.ts';
import { wasPaused } from '../../lib/task/pipeline/produce/drafts.ts';
import type { CallerPorts, Memory, RunMeter, Signer } from '../../lib/task/pipeline/task.ts';
import { specOf } from '../../lib/util/settings/runner-names.ts';
import { contentFor, mirrorFor, type WorkerContext } from '../context.ts';
import { ATTEMPTS, retryDelayMs, withWorkAtStake } from '../retry.ts';
import { transcribe } from './transcript.ts';

/** Ties the pipeline to Redis and GitHub, for one attempt at one run. */
export async function portsFor(
  context: WorkerContext,
  intent: TaskIntent,
  run: Run,
  attempt: number,
): Promise<Omit<CallerPorts, 'journal' | 'workspace' | 'signal'>> {
  const { store, resources, github, settings, stopping } = context;
  const { command, thread, target, runner } = intent.payload;
  const { redactor, secrets } = await openSecrets(context, thread.repository);
  const client = github.repository(thread.repository);
  const requester = requesterOf(intent.requester);
  const { family } = specOf(runner);
  // An agent that works aside is in another tree, under other instructions.
  const { mode, result } = COMMAND_SPECS[command];
  const agent = result === 'harness-pull' || result === 'policy-pull' ? `${family}-${mode}` : family;
  const memory: Memory = {
    recall: () => store.attachments.conversation(threadKey(thread), agent),
    keep: (latest) => store.attachments.keepConversation(threadKey(thread), agent, latest),
  };
  const evaluation = evaluationOf(intent);
  const earlier = earlierSegmentOf(intent, run);
  const hasEarlierWork = await goesOnWithWork(context, intent, run);
  const { mirror, archiver } = await mirrorFor(context, intent);
  return {
    mirror,
    archiver,
    content: contentFor(context, intent, mirror),
    runAgent: resources.runAgent,
    dependencyManager: resources.dependencyManager,
    secrets,
    redactor,
    earlier: earlier && store.journal(earlier),
    // A reflector must neither go on from the agent that it judges, nor leave it a conversation.
    memory: isLearning(command) ? undefined : memory,
    onAgentEvent: transcribe({ ...context, redactor }, run.id),
    onFullDisk: () => context.log.warn("The disk is full, so the agent's work waits to be saved"),
    images: () => store.attachments.images(intent.id),
    contextFiles: () => store.attachments.contextFiles(intent.id),
    ownersTemplates: () => client.pullTemplates(),
    hidesSkillIndex: settings.learning.isIndexSuspended,
    meter: meterFor(context, intent, run),
    destination: {
      author: () => github.committer(thread.repository),
      coAuthor: requester.kind === 'person' ? () => client.commitIdentity(requester.actor) : undefined,
      signer: signerFor(client, target.headBranch),
      clear: (push) => clearPush(context, intent.id, push),
      reply(due, ended) {
        const setting = { runId: run.id, subjectUrl: target.url, links: linksOf(ended, intent.payload) };
        return postReplies(due, { ...setting, isPersonal: false, client, redactor, number: thread.number });
      },
      conclude: (proposals) =>
        evaluation ? concludeEval(context, evaluation) : concludeLearning(context, intent, run.id, proposals),
    },
    provenance: async () => ({ intent_id: intent.id, audit_head: await store.intents.auditHead() }),
    givesUpOn(error, phase): boolean {
      // The stop itself may be the cause, and the next worker tries again.
      if (stopping.aborted) return false;
      // The result must not wait for its archive, which upkeep goes on trying.
      if (phase === 'record') return retryDelayMs(error, attempt, ATTEMPTS.few) === undefined;
      const hasSavedWork = phase === 'publish' || hasEarlierWork;
      return retryDelayMs(hasSavedWork ? withWorkAtStake(error) : error, attempt) === undefined;
    },
  };
}

/** Whether an agent has already done something for this run, in an earlier segment or in a turn that was cut short. */
export async function goesOnWithWork(
  { store, resources }: WorkerContext,
  intent: TaskIntent,
  run: Run,
): Promise<boolean> {
  if (earlierSegmentOf(intent, run) || (await wasPaused(store.journal(run)))) return true;
  return (await resources.unsaved.runIds()).includes(run.id);
}

export function meterFor({ store, settings }: WorkerContext, { payload }: TaskIntent, run: Run): RunMeter {
  const budgets = {
    runUsd: payload.limits.budgetUsd,
    repositoryDailyUsd: payload.policy.limits.daily_budget_usd,
    dailyUsd: settings.ceilings.dailyBudgetUsd,
  };
  return store.meter({ id: run.id, repositoryId: payload.thread.repository.id }, budgets);
}

function signerFor(client: RepositoryClient, branch: string): Signer {
  return {
    isRequired: async () =>
      (await client.branchRules(branch)).some(({ type }) => type === 'required_signatures'),
    createCommit: (commit) => client.createSignedCommit(commit),
    moveBranch: (move) => client.moveBranch(move),
  };
}
