import { oneLine } from '../../domain/messages/text/markdown.ts';
import type { EvalPlan, Pair, PairResult } from '../../domain/outcome/evaluation.ts';
import { contentsOf } from './contents.ts';
import { fixtureNamed, listFixtures } from './fixture.ts';
import { armsOf } from './plan.ts';
import { runTrial, type TrialContext, TrialError } from './trial.ts';

const ATTEMPTS = 2;

export type Arm = 'baseline' | 'candidate';

/** Runs both arms back to back, and takes turns at which is first. After a fault, both run again. */
export async function runPair(
  trialContext: TrialContext,
  plan: EvalPlan,
  pair: Pair,
  onArm?: (arm: Arm) => void,
): Promise<PairResult> {
  const { repository, meter } = trialContext;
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
        onArm?.(arm);
        result[arm] = await runTrial(trialContext, whole, harness);
      }
      return result;
    } catch (fault) {
      if (!(fault instanceof TrialError)) throw fault;
      unfinished = oneLine(fault.message);
    }
  }
  return { ...pair, unfinished };
}
