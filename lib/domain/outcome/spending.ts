import { z } from 'zod';

/** For one run, input and output together, over all the models that have no price. */
export const UNPRICED_TOKEN_CAP = 2_000_000;

export const Spending = z.object({
  /** Of the models that have a price. */
  costUsd: z.number(),
  requests: z.number().default(0),
  /** Cached input included. */
  inputTokens: z.number(),
  cachedTokens: z.number().default(0),
  outputTokens: z.number(),
  isEstimated: z.boolean(),
  /** An agent used its own login, past the proxy, so the figures lack what it spent. */
  isUnmetered: z.boolean().optional(),
  /** The model that answered last. */
  model: z.string().optional(),
  /** What went to models with no price. `countedUsd` is what it took from the budgets, and is not its cost. */
  unpriced: z.object({ model: z.string(), tokens: z.number(), countedUsd: z.number() }).optional(),
});
export type Spending = z.infer<typeof Spending>;

export const NO_SPENDING: Spending = Spending.parse({
  costUsd: 0,
  inputTokens: 0,
  outputTokens: 0,
  isEstimated: false,
});

/** Which of the run's own limits it has reached. */
export function limitReached(spending: Spending, budgetUsd: number): 'budget' | 'token-cap' | undefined {
  if ((spending.unpriced?.tokens ?? 0) >= UNPRICED_TOKEN_CAP) return 'token-cap';
  return countedUsd(spending) >= budgetUsd ? 'budget' : undefined;
}

export function countedUsd({ costUsd, unpriced }: Spending): number {
  return costUsd + (unpriced?.countedUsd ?? 0);
}
