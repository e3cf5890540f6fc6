import { randomUUID } from 'node:crypto';
import type { AgentEvent, AgentRequest, SteeringMessage } from './agent.ts';

/** The messages of one turn. It keeps them, since a CLI that cannot resume is started a second time. */
export class MessageRelay {
  readonly #messages: SteeringMessage[] = [];
  readonly #closer = new AbortController();
  #listener: ((message: SteeringMessage) => void) | undefined;

  constructor(steering: AgentRequest['steering']) {
    // The agent's work goes on without the stream. What it did not give stays undelivered.
    if (steering) this.#fill(steering).catch(() => undefined);
  }

  /** Gives all messages so far and each later one, in place of any earlier listener. */
  listen(listener: (message: SteeringMessage) => void): void {
    this.#listener = listener;
    for (const message of this.#messages) listener(message);
  }

  close(): void {
    this.#closer.abort();
  }

  async #fill(steering: NonNullable<AgentRequest['steering']>): Promise<void> {
    for await (const message of steering(this.#closer.signal)) {
      this.#messages.push(message);
      this.#listener?.(message);
    }
  }
}

/**
 * Follows messages through a CLI. One is delivered once the CLI has put it in the conversation and the model has
 * answered since: the request between the two can still be refused, as it is when the budget is spent.
 */
export class Deliveries {
  readonly #queued = new Map<string, SteeringMessage>();
  readonly #unanswered: SteeringMessage[] = [];

  get hasQueued(): boolean {
    return this.#queued.size > 0;
  }

  /** What to give the CLI, and the id by which that reports on it. */
  send(message: SteeringMessage): { uuid: string; text: string } {
    const uuid = randomUUID();
    this.#queued.set(uuid, message);
    return { uuid, text: worded(message) };
  }

  entered(uuid: string): void {
    const message = this.#queued.get(uuid);
    if (message) this.#unanswered.push(message);
    this.#queued.delete(uuid);
  }

  dropped(uuid: string): void {
    this.#queued.delete(uuid);
  }

  answered(): AgentEvent[] {
    return this.#unanswered.splice(0).map(({ id, text }) => ({ kind: 'delivered', id, text }));
  }
}

/** Lathe's words come first, since Claude Code runs a message that starts with `/` as a command. */
function worded({ text }: SteeringMessage): string {
  return [
    'A person who may direct this run adds to the request:',
    text,
    'Your last result is the only one that is kept, so make it cover the whole work, and not just this message.',
  ].join('\n\n');
}
