import { announce } from './announce.ts';
import type { Json } from './json/accounts.ts';
import { commentJson, issueJson } from './json/issues.ts';
import type { Simulation } from './simulation.ts';
import type { Comment, Issue, Repository } from './state.ts';
import type { Delivery } from './webhooks.ts';
import type { World } from './world.ts';

export function newComment(world: World, author: string, body: string): Comment {
  const now = world.now();
  return { id: world.nextId(), author, body, reactions: [], edits: [], createdAt: now, updatedAt: now };
}

/** Gives the change as a webhook reports it. */
export function rewrite(world: World, comment: Comment, body: string): Json {
  const from = comment.body;
  comment.edits.push(from);
  comment.body = body;
  comment.updatedAt = world.now();
  return { changes: { body: { from } } };
}

/** The comments on one issue or pull request, changed alike by people and by the App. */
export class Conversation {
  readonly #simulation: Simulation;
  readonly #repository: Repository;
  readonly #issue: Issue;

  constructor(simulation: Simulation, repository: Repository, issue: Issue) {
    this.#simulation = simulation;
    this.#repository = repository;
    this.#issue = issue;
  }

  add(author: string, body: string): { comment: Comment; delivered: Promise<Delivery> } {
    const comment = newComment(this.#simulation.world, author, body);
    this.#issue.comments.push(comment);
    this.#issue.updatedAt = comment.createdAt;
    return { comment, delivered: this.#announce('created', author, comment) };
  }

  edit(editor: string, comment: Comment, body: string): Promise<Delivery> {
    return this.#announce('edited', editor, comment, rewrite(this.#simulation.world, comment, body));
  }

  delete(deleter: string, comment: Comment): Promise<Delivery> {
    this.#issue.comments = this.#issue.comments.filter((each) => each !== comment);
    return this.#announce('deleted', deleter, comment);
  }

  json(comment: Comment): Json {
    return commentJson(this.#simulation.world, this.#repository, this.#issue, comment);
  }

  #announce(
    action: 'created' | 'edited' | 'deleted',
    by: string,
    comment: Comment,
    more?: Json,
  ): Promise<Delivery> {
    const issue = issueJson(this.#simulation.world, this.#repository, this.#issue);
    const subject = { ...more, issue, comment: this.json(comment) };
    return announce(this.#simulation, this.#repository, `issue_comment.${action}`, by, subject);
  }
}
