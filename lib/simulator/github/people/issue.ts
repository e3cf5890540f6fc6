import { Conversation } from '../comments.ts';
import { issueHtmlUrl } from '../json/issues.ts';
import type { Simulation } from '../simulation.ts';
import type { Comment, Issue, Repository } from '../state.ts';
import type { Delivery } from '../webhooks.ts';

/** What people do on an issue. Each action resolves once its webhook has been answered, held or lost. */
export class SimulatedIssue<State extends Issue = Issue> {
  readonly number: number;
  readonly htmlUrl: string;
  protected readonly simulation: Simulation;
  protected readonly repository: Repository;
  protected readonly state: State;
  readonly #conversation: Conversation;

  constructor(simulation: Simulation, repository: Repository, state: State) {
    this.number = state.number;
    this.htmlUrl = issueHtmlUrl(simulation.world, repository, state);
    this.simulation = simulation;
    this.repository = repository;
    this.state = state;
    this.#conversation = new Conversation(simulation, repository, state);
  }

  /** Oldest first. Each one is live: it shows later edits and reactions. */
  get comments(): Comment[] {
    return [...this.state.comments];
  }

  async comment(login: string, body: string): Promise<{ id: number; delivery: Delivery }> {
    const { comment, delivered } = this.#conversation.add(login, body);
    return { id: comment.id, delivery: await delivered };
  }

  editComment(login: string, id: number, body: string): Promise<Delivery> {
    return this.#conversation.edit(login, this.#commentWith(id), body);
  }

  deleteComment(id: number): Promise<Delivery> {
    return this.#conversation.delete(this.repository.owner, this.#commentWith(id));
  }

  #commentWith(id: number): Comment {
    const comment = this.state.comments.find((each) => each.id === id);
    if (!comment) throw new Error(`#${this.number} has no comment ${id}.`);
    return comment;
  }
}
