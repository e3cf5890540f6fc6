import { announce } from './announce.ts';
import { newComment, rewrite } from './comments.ts';
import type { Json } from './json/accounts.ts';
import { slimPullJson } from './json/pulls.ts';
import { inlineCommentJson, reviewJson } from './json/reviews.ts';
import type { Announced } from './pulls.ts';
import type { EventName } from './schemas/schemas.ts';
import type { Simulation } from './simulation.ts';
import type { Anchor, InlineComment, Pull, Repository, Review } from './state.ts';

type Place = Anchor & Pick<InlineComment, 'inReplyTo'>;
type NewReview = Omit<Review, 'id' | 'submittedAt'>;

export function replyPlace({ id, commitSha, path, side, line, startLine, diffHunk }: InlineComment): Place {
  return { inReplyTo: id, commitSha, path, side, line, startLine, diffHunk };
}

/** A pending review's comments are nobody else's to see. */
export function publishedComments({ inlineComments, reviews }: Pull): InlineComment[] {
  return inlineComments.filter(({ reviewId }) =>
    reviews.some(({ id, state }) => id === reviewId && state !== 'pending'),
  );
}

export const ONE_PENDING_REVIEW = 'User can only have one pending review per pull request';

export function pendingReviewOf({ reviews }: Pull, login: string): Review | undefined {
  return reviews.find(({ state, author }) => state === 'pending' && author === login);
}

/** The reviews and inline comments on one pull request, changed alike by people and by the App. */
export class Reviewing {
  readonly #simulation: Simulation;
  readonly #repository: Repository;
  readonly #pull: Pull;

  constructor(simulation: Simulation, repository: Repository, pull: Pull) {
    this.#simulation = simulation;
    this.#repository = repository;
    this.#pull = pull;
  }

  submit(draft: NewReview, inline: { place: Place; body: string }[] = []): Promise<Review & Announced> {
    return this.submitPending(this.keepPending(draft, inline), draft);
  }

  async submitPending(review: Review, verdict: Pick<Review, 'state' | 'body'>): Promise<Review & Announced> {
    Object.assign(review, {
      state: verdict.state,
      body: verdict.body,
      submittedAt: this.#simulation.world.now(),
    });
    const comments = this.#commentsOf(review);
    const { delivered } = await this.#announceReview('submitted', review.author, review);
    for (const comment of comments) await this.#announceComment('created', review.author, comment);
    return { ...review, delivered };
  }

  /** Stores a review that is not submitted, and tells nobody. */
  keepPending(draft: Omit<NewReview, 'state'>, inline: { place: Place; body: string }[]): Review {
    const review = this.#add({ ...draft, state: 'pending' });
    for (const { place, body } of inline) this.#addComment(review, place, body);
    return review;
  }

  addToPending(review: Review, place: Place, body: string): void {
    this.#addComment(review, place, body);
  }

  deletePending(review: Review): void {
    const { reviews, inlineComments } = this.#pull;
    for (const comment of this.#commentsOf(review)) inlineComments.splice(inlineComments.indexOf(comment), 1);
    reviews.splice(reviews.indexOf(review), 1);
  }

  /** `delivered` is the comment's webhook, once its review's has been answered too. */
  async addSingle(
    author: string,
    place: Place,
    body: string,
  ): Promise<Announced & { comment: InlineComment }> {
    const review = this.#add({ author, state: 'commented', body: '', commitSha: this.#pull.headSha });
    const comment = this.#addComment(review, place, body);
    const submitted = await this.#announceReview('submitted', author, review);
    const created = await this.#announceComment('created', author, comment);
    return { comment, delivered: submitted.delivered.then(() => created.delivered) };
  }

  dismiss(by: string, review: Review): Promise<Announced> {
    review.state = 'dismissed';
    return this.#announceReview('dismissed', by, review);
  }

  edit(editor: string, comment: InlineComment, body: string): Promise<Announced> {
    return this.#announceComment('edited', editor, comment, rewrite(this.#simulation.world, comment, body));
  }

  delete(deleter: string, comment: InlineComment): Promise<Announced> {
    this.#pull.inlineComments.splice(this.#pull.inlineComments.indexOf(comment), 1);
    return this.#announceComment('deleted', deleter, comment);
  }

  #add(draft: NewReview): Review {
    const { world } = this.#simulation;
    const review = { ...draft, id: world.nextId(), submittedAt: world.now() };
    this.#pull.reviews.push(review);
    this.#pull.updatedAt = review.submittedAt;
    return review;
  }

  #commentsOf({ id }: Review): InlineComment[] {
    return this.#pull.inlineComments.filter(({ reviewId }) => reviewId === id);
  }

  #addComment({ id, author }: Review, place: Place, body: string): InlineComment {
    const comment = { ...newComment(this.#simulation.world, author, body), ...place, reviewId: id };
    this.#pull.inlineComments.push(comment);
    return comment;
  }

  /** Unlike REST, a webhook has the state in lower case, and null for no body. */
  #announceReview(action: 'submitted' | 'dismissed', by: string, review: Review): Promise<Announced> {
    const json = reviewJson(this.#simulation.world, this.#repository, this.#pull, review);
    const subject = { review: { ...json, state: review.state, body: review.body || null } };
    return this.#announce(`pull_request_review.${action}`, by, subject);
  }

  async #announceComment(
    action: 'created' | 'edited' | 'deleted',
    by: string,
    comment: InlineComment,
    more?: Json,
  ): Promise<Announced> {
    const json = await inlineCommentJson(this.#simulation.world, this.#repository, this.#pull, comment);
    const subject = { ...more, comment: { line: null, position: null, ...json } };
    return this.#announce(`pull_request_review_comment.${action}`, by, subject);
  }

  async #announce(event: EventName, by: string, subject: Json): Promise<Announced> {
    const pull_request = await slimPullJson(this.#simulation.world, this.#repository, this.#pull);
    return {
      delivered: announce(this.#simulation, this.#repository, event, by, { ...subject, pull_request }),
    };
  }
}
