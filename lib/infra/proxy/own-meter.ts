import { countedUsd, limitReached, NO_SPENDING, type Spending } from '../../domain/outcome/spending.ts';
import { type Meter, modelOf, type Usage } from './meter.ts';

/** A budget that is counted in this process, and that also takes from a larger one. */
export function meterWithin(
  outer: Meter,
  budgetUsd: number,
  own: { spending: Spending } = { spending: NO_SPENDING },
): Meter & { total(): Promise<Spending> } {
  return {
    total: async () => own.spending,
    remainingUsd: async () =>
      Math.min(
        limitReached(own.spending, budgetUsd) ? 0 : budgetUsd - countedUsd(own.spending),
        await outer.remainingUsd(),
      ),
    reserve: outer.reserve?.bind(outer),
    record(usage) {
      own.spending = withUsage(own.spending, usage);
      return outer.record(usage);
    },
  };
}

function withUsage(before: Spending, usage: Usage): Spending {
  const model = modelOf(usage);
  const unpriced = {
    model,
    tokens: (before.unpriced?.tokens ?? 0) + usage.inputTokens + usage.outputTokens,
    countedUsd: (before.unpriced?.countedUsd ?? 0) + usage.costUsd,
  };
  return {
    ...before,
    ...(usage.unpriced ? { unpriced } : { costUsd: before.costUsd + usage.costUsd }),
    model,
    requests: before.requests + 1,
    inputTokens: before.inputTokens + usage.inputTokens,
    cachedTokens: before.cachedTokens + usage.cachedTokens,
    outputTokens: before.outputTokens + usage.outputTokens,
    isEstimated: before.isEstimated || usage.estimated,
  };
}
