import type { PullRequest } from '../github/github.ts';
import { driftOf } from '../intent/drift.ts';
import { type Intent, LATHE, type Thread } from '../intent/intent.ts';
import { move } from '../intent/lifecycle.ts';
import { isFinished } from '../intent/states.ts';
import type { Context } from './context.ts';
import type { Decision } from './decision.ts';

/** Webhooks come late and out of order, so every decision reads the pull request anew. */
export async function readPullRequest(
  { github }: Context,
  { repository, number }: Thread,
): Promise<PullRequest> {
  const client = github.repository(repository);
  const pull = await client.pullRequest(number);
  // A pull request's own record of its head can lag a push. Its branch cannot.
  const tip = pull.isFork || !pull.isOpen ? undefined : await client.branchHead(pull.headBranch);
  return { ...pull, headSha: tip ?? pull.headSha };
}

/** The Intent as it must be, given the pull request: canceled, moved on to Lathe's own commit, or the same. */
export async function keepInStep(context: Context, intent: Intent, pull: PullRequest): Promise<Intent> {
  const { payload } = intent;
  const reason = driftOf(payload, pull, await context.store.ledger.ownCommits(payload.thread));
  if (reason) return move(intent, 'canceled', { actor: LATHE, reason, at: context.now() });
  return pull.headSha === payload.headSha
    ? intent
    : { ...intent, payload: { ...payload, headSha: pull.headSha } };
}

/** After a push, a close or a change of base. A run in progress sees to itself when it publishes. */
export async function followPullRequest(context: Context, thread: Thread): Promise<Decision> {
  const intents = await context.store.ledger.ofThread(thread);
  const waiting = intents.filter(({ state }) => !isFinished(state) && state !== 'running');
  if (waiting.length === 0) return {};
  const pull = await readPullRequest(context, thread);
  const updates = await Promise.all(
    waiting.map(async (before) => ({ before, after: await keepInStep(context, before, pull) })),
  );
  return { updates: updates.filter(({ before, after }) => before !== after) };
}
