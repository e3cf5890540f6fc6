import { z } from 'zod';

export const MESSAGE_BYTES = 8000;
/** Of one request. Each can cost another turn. */
export const MAX_MESSAGES = 20;

/** What someone said to the agent of a request that is under way. Its text is redacted. */
export const Message = z.object({
  id: z.string(),
  actor: z.string(),
  text: z.string(),
  sentAt: z.iso.datetime(),
  /** When Lathe first saw that the agent had it. */
  deliveredAt: z.iso.datetime().optional(),
});
export type Message = z.infer<typeof Message>;

/** As the archive and the API give it. */
export const MessageRecord = z.object({
  id: z.string(),
  sender: z.string(),
  text: z.string(),
  sent_at: z.iso.datetime(),
  delivered_at: z.iso.datetime().nullable().describe('When Lathe saw that the agent had it'),
});
export type MessageRecord = z.infer<typeof MessageRecord>;

export function recordOf({ id, actor, text, sentAt, deliveredAt }: Message): MessageRecord {
  return { id, sender: actor, text, sent_at: sentAt, delivered_at: deliveredAt ?? null };
}

/** As the agent reads it. */
export function wordsOf({ actor, text }: Message): string {
  return `${actor} writes:\n\n${text}`;
}

export function isUndelivered({ deliveredAt }: Message): boolean {
  return deliveredAt === undefined;
}
