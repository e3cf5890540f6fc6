import { retargeting } from '../intent/drift.ts';
import { mayApprove } from '../intent/gate.ts';
import { newRunId } from '../intent/ids.ts';
import { type Intent, LATHE } from '../intent/intent.ts';
import { approverOf, move, stateAfter } from '../intent/lifecycle.ts';
import type { State } from '../intent/states.ts';
import type { Outcome } from '../outcome/outcome.ts';
import type { RunReport } from '../outcome/report.ts';
import { recall } from '../task/progress.ts';
import type { Context } from './context.ts';
import { type Decision, transact } from './decision.ts';
import { keepInStep, readPullRequest } from './pull-request.ts';

/** Before an agent starts, or starts again: cancels the Intent if its approval no longer holds. */
export async function startRun(context: Context, intentId: string): Promise<void> {
  await update(context, intentId, async (intent) => {
    if (intent.state !== 'approved' && intent.state !== 'running') return intent;
    if (intent.run && (await recall(context.store.journal(intent.run.id), 'work'))) return intent;
    const lapse = await lapsedAccess(context, intent);
    if (lapse) return moveByLathe(context, intent, 'canceled', lapse);
    const current = await keepInStep(context, intent, await readPullRequest(context, intent.payload.thread));
    if (current.state !== 'approved') return current;
    const run = { id: newRunId(), isPublishing: false };
    return { ...moveByLathe(context, current, 'running', `started as ${run.id}`), run };
  });
}

/** The last look before a push. From here on the commit counts as Lathe's own, and a cancel is too late. */
export async function clearPush(
  context: Context,
  intentId: string,
  commit: { sha: string; parent: string },
): Promise<Outcome | undefined> {
  const { veto } = await transact(context, async (): Promise<Decision & { veto?: Outcome }> => {
    const intent = await context.store.ledger.get(intentId);
    const { run, payload } = intent;
    if (intent.state !== 'running' || !run) return { veto: { kind: 'canceled' } };
    const pull = await context.github
      .repository(payload.thread.repository)
      .pullRequest(payload.thread.number);
    const lapse = retargeting(payload, pull) ?? (await lapsedAccess(context, intent));
    if (lapse) return { veto: { kind: 'handed-over', obstacle: 'withdrawn', detail: lapse } };
    const after = { ...intent, run: { ...run, isPublishing: true } };
    return { updates: [{ before: intent, after }], ownCommit: { thread: payload.thread, ...commit } };
  });
  return veto;
}

/** A canceled Intent stays canceled, and gains the report. */
export async function finishRun(context: Context, intentId: string, report: RunReport): Promise<void> {
  await update(context, intentId, async (intent) => {
    const { outcome } = report;
    const ended =
      intent.state === 'running' ? moveByLathe(context, intent, stateAfter(outcome), outcome.kind) : intent;
    return { ...ended, run: intent.run && { ...intent.run, report } };
  });
}

/** For a fault that kept the pipeline itself from reporting. Whatever it saved is archived later. */
export async function abandonRun(context: Context, intentId: string, fault: string): Promise<void> {
  await update(context, intentId, async (intent) => {
    const to = intent.state === 'approved' ? 'canceled' : 'failed';
    const isAtWork = intent.state === 'approved' || intent.state === 'running';
    return isAtWork ? moveByLathe(context, intent, to, `of a fault in Lathe: ${fault}`) : intent;
  });
}

async function lapsedAccess({ github }: Context, intent: Intent): Promise<string | undefined> {
  const client = github.repository(intent.payload.thread.repository);
  const { requester } = intent;
  const role = await client.roleOf(requester);
  if (role === 'none') return `${requester} no longer has write access`;
  const approver = approverOf(intent);
  if (!approver || approver === LATHE) return undefined;
  const verdict = mayApprove(intent, approver, approver === requester ? role : await client.roleOf(approver));
  return verdict.allowed ? undefined : `${approver} may no longer approve: ${verdict.reason}`;
}

function moveByLathe({ now }: Context, intent: Intent, to: State, reason: string): Intent {
  return move(intent, to, { actor: LATHE, reason, at: now() });
}

async function update(
  context: Context,
  intentId: string,
  change: (intent: Intent) => Promise<Intent>,
): Promise<void> {
  await transact(context, async () => {
    const before = await context.store.ledger.get(intentId);
    const after = await change(before);
    return after === before ? {} : { updates: [{ before, after }] };
  });
}
