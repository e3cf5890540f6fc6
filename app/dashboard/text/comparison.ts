import { figuresOf } from '../../../lib/domain/messages/evaluation.ts';
import type { Comparison } from '../../api/schemas/evals.ts';

/** An eval's figures by name, worded as in its check run and its record. */
export function figuresIn(comparison: Comparison): Record<string, string> {
  const { interval, baseline_cost_usd: baselineUsd, candidate_cost_usd: candidateUsd } = comparison;
  return Object.fromEntries(
    figuresOf({
      ...comparison,
      interval: [interval.low, interval.high],
      cost: { baselineUsd, candidateUsd },
    }),
  );
}
