import type { Intent, SentMessage } from '../intent/intent.ts';
import { isFinished } from '../intent/states.ts';
import { isUndelivered, type Message } from './message.ts';

export function withDelivered<T extends Intent>(intent: T, ids: string[], at: Date): T {
  const isNews = (message: Message): boolean => isUndelivered(message) && ids.includes(message.id);
  if (!intent.messages?.some(isNews)) return intent;
  const deliveredAt = at.toISOString();
  return {
    ...intent,
    messages: intent.messages.map((each) => (isNews(each) ? { ...each, deliveredAt } : each)),
  };
}

/** What one change of an Intent did to its messages. Those that are `missed` will now never be delivered. */
export function newsOfMessages(
  before: Intent | undefined,
  after: Intent,
): Record<'sent' | 'delivered' | 'missed', SentMessage[]> {
  const { messages = [] } = after;
  const earlier = before?.messages ?? [];
  const own = messages.filter(({ isInherited }) => !isInherited);
  return {
    sent: before ? messages.slice(earlier.length) : [],
    delivered: messages.filter((each, i) => !isUndelivered(each) && earlier[i] && isUndelivered(earlier[i])),
    missed: before && !isOver(before) && isOver(after) ? own.filter(isUndelivered) : [],
  };
}

export function deliveryOf(message: Message, { state }: Intent): string {
  if (!isUndelivered(message)) return 'Delivered';
  if (isFinished(state)) return 'Not delivered';
  return state === 'waiting_for_input' ? 'To be delivered with the answer' : 'Not delivered yet';
}

/** A canceled run's agent may still be reading a message, until its worker has reported. */
function isOver({ state, run }: Intent): boolean {
  return isFinished(state) && (state !== 'canceled' || !run || run.report !== undefined);
}
