import type { Message } from '../../../domain/steering/message.ts';

/** The messages for a run's agent, over all its segments. They are only ever added to, and are given oldest first. */
export interface Inbox {
  read(): Promise<Message[]>;
  /** All of them, once there are more than `count`. Undefined if the signal aborts first. */
  waitForMore(count: number, signal: AbortSignal): Promise<Message[] | undefined>;
  /** Told as it happens. It may fail unnoticed, since `close` is told again. */
  onDelivered(id: string): void;
  /** Atomically takes no more for this segment. False, and still open, if there are more than `count`. */
  close(count: number, delivered: string[]): Promise<boolean>;
}

/**
 * Those that the agent had not been given when it left this work. That one was delivered is not enough:
 * a crash may have lost the turn that got it.
 */
export function unheardIn(work: { heard?: string[] } | undefined, messages: Message[]): Message[] {
  return messages.filter(({ id }) => !work?.heard?.includes(id));
}
