import type { Run, TaskIntent } from '../../../domain/intent/intent.ts';
import { startOf } from '../../../domain/intent/lifecycle.ts';
import { type EvalPlan, pairKey } from '../../../domain/outcome/evaluation.ts';
import type { Outcome } from '../../../domain/outcome/outcome.ts';
import { LATER } from '../../../infra/queue/jobs.ts';
import type { Context } from '../../../requests/context.ts';
import { runGroupOf } from '../../../requests/decision.ts';
import { homeOf, withSkillRepository } from '../../skills/use-cases/skill-repositories.ts';
import { keepRecord } from '../archive.ts';
import { compare, pendingPairs } from '../verdict/verdict.ts';

/** An eval's Intent that has started. */
export interface Evaluation {
  intent: TaskIntent;
  run: Run;
  plan: EvalPlan;
}

export function evaluationOf(intent: TaskIntent): Evaluation | undefined {
  const { run, payload } = intent;
  return run && payload.eval && { intent, run, plan: payload.eval };
}

/** Queues each pair that has not run, once, in a job group of its own. False if none is left. */
export async function dispatchPairs(context: Context, evaluation: Evaluation): Promise<boolean> {
  const { store } = context;
  const { intent, run, plan } = evaluation;
  if (intent.state !== 'running') return false;
  const results = await store.trials.results(run.id);
  const pending = pendingPairs(plan, results);
  if (results.length === 0 && pending.length > 0) await keepRecordOf(context, evaluation, 'start');
  for (const pair of pending) {
    const group = `${LATER}${run.id}-${pairKey(pair)}`;
    await store.jobGroups.addOnce({ queue: 'runs', group, job: { intentId: intent.id, pair } }, [group]);
  }
  return pending.length > 0;
}

/** After a pair: starts the reruns, or wakes the Intent's own run to record the eval and report it. */
export async function advanceEval(context: Context, evaluation: Evaluation): Promise<void> {
  const { intent, run } = evaluation;
  if (await dispatchPairs(context, evaluation)) return;
  await context.store.jobGroups.addOnce(
    { queue: 'runs', group: runGroupOf(intent), job: { intentId: intent.id } },
    [`evaluated:${run.id}`],
  );
}

/** Also for one that was canceled, whose finished pairs can still show harm. */
export async function concludeEval(context: Context, evaluation: Evaluation): Promise<Outcome> {
  const { record, commit, path } = await keepRecordOf(context, evaluation, 'end');
  return {
    kind: 'evaluated',
    comparison: compare(record.plan, record.pairs),
    recordUrl: `${evaluation.intent.payload.repository.htmlUrl}/blob/${commit}/${path}/comparison.md`,
  };
}

async function keepRecordOf(
  context: Context,
  { intent, run, plan }: Evaluation,
  stage: 'start' | 'end',
): ReturnType<typeof keepRecord> {
  const { thread, runner, model } = intent.payload;
  const pairs = await context.store.trials.results(run.id);
  const record = { id: run.id, startedAt: startOf(intent), runner, model, pull: thread.number, plan, pairs };
  return withSkillRepository(context, homeOf(intent.payload), (home) => keepRecord(home, record, stage));
}
