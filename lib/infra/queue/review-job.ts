import { z } from 'zod';
import { Thread } from '../../domain/intent/intent.ts';

/** The check's `external_id`. */
export const REVIEW_CHECK_ID = 'independent-review';

/** A check of whether a pull request, or each one with this head commit, has its independent review. */
export const ReviewJob = z.object({
  kind: z.literal('independent-review'),
  repository: Thread.shape.repository,
  of: z.union([z.object({ pull: z.number() }), z.object({ commit: z.string() })]),
  /** In milliseconds. Set once it has been postponed. */
  failingSince: z.number().optional(),
});
export type ReviewJob = z.infer<typeof ReviewJob>;

/** Pull requests can share a commit, and so a check. One group keeps an older verdict from landing last. */
export function reviewGroupOf({ repository }: ReviewJob): string {
  return `review-${repository.id}`;
}
