import type { Thread } from '../../domain/intent/intent.ts';
import type { Review } from '../../infra/github/github.ts';
import type { Context } from '../context.ts';
import { standingReviews } from '../create/feedback.ts';

export interface GivenReview extends Review {
  /** Its `state` is still `approved`. */
  isDismissedByLathe: boolean;
}

/** A pull request's reviews as people left them. What Lathe dismissed, its reviewer has not withdrawn. */
export async function reviewsAsGiven({ github, store }: Context, pull: Thread): Promise<GivenReview[]> {
  const reviews = await github.repository(pull.repository).reviews(pull.number);
  const dismissed = await store.ownPulls.dismissed(pull);
  return reviews.map((review) => {
    const isDismissedByLathe = review.state === 'dismissed' && dismissed.includes(review.id);
    return { ...review, isDismissedByLathe, state: isDismissedByLathe ? 'approved' : review.state };
  });
}

export async function standingApprovals(context: Context, pull: Thread): Promise<Review[]> {
  return standingReviews(await reviewsAsGiven(context, pull)).filter(({ state }) => state === 'approved');
}
