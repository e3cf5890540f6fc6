import { z } from 'zod';

export const Spending = z.object({
  costUsd: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  isEstimated: z.boolean(),
  /** The model that answered last. */
  model: z.string().optional(),
});
export type Spending = z.infer<typeof Spending>;
