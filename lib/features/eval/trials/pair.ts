import { oneLine } from '../../../domain/messages/text/markdown.ts';
import type { EvalPlan, Pair, PairResult } from '../../../domain/outcome/evaluation.ts';
import { Interruption } from '../../../task/pipeline/task.ts';
import { contentsOf } from '../fixtures/contents.ts';
import { fixtureNamed, listFixtures } from '../fixtures/fixture.ts';
import { armsOf } from '../plan.ts';
import type { Arm, TrialContext } from './context.ts';
import { runTrial, TrialError } from './trial.ts';

const ATTEMPTS = 2;

/** Runs a fixture once with each harness. Undefined if the eval was canceled meanwhile. */
export function runPair(context: TrialContext, plan: EvalPlan, pair: Pair): Promise<PairResult | undefined> {
  const { signal } = context;
  return runArms(context, plan, pair).catch((error: unknown) => {
    if (!signal.aborted) throw error;
    if (signal.reason instanceof Interruption) throw signal.reason;
    return undefined;
  });
}

/** Back to back, and alternating which is first. After an error in either, both run again. */
async function runArms(context: TrialContext, plan: EvalPlan, pair: Pair): Promise<PairResult> {
  const { repository, meter } = context;
  const fixture = fixtureNamed(await listFixtures(repository, plan.fixturesAt), pair.fixture);
  const { manifest } = fixture;
  const whole = { ...manifest, mode: plan.mode ?? manifest.mode, ...(await contentsOf(repository, fixture)) };
  const arms = Object.entries(await armsOf(repository, plan)) as [Arm, string][];
  if ((plan.fixtures.findIndex(({ name }) => name === pair.fixture) + pair.trial) % 2 === 0) arms.reverse();
  let unfinished = 'The budget is used up.';
  for (let attempt = 0; attempt < ATTEMPTS && (await meter.remainingUsd()) > 0; attempt++) {
    try {
      const result: PairResult = { ...pair };
      for (const [arm, harness] of arms) {
        context.onTrial?.(pair, arm);
        result[arm] = await runTrial(context, whole, harness);
      }
      return result;
    } catch (error) {
      if (!(error instanceof TrialError)) throw error;
      unfinished = oneLine(error.message);
    }
  }
  return { ...pair, unfinished };
}
