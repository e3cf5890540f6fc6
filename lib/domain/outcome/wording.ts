import { z } from 'zod';

/** How the agent would have its change presented. It is redacted, and otherwise as the agent wrote it. */
export const Wording = z.object({
  commitMessage: z.string().optional(),
  title: z.string().optional(),
  description: z.string().optional(),
});
export type Wording = z.infer<typeof Wording>;

/** The agent's answer to a review thread, which goes by the id of its first comment. */
export interface ThreadReply {
  thread: number;
  reply: string;
  changed?: boolean | null;
}
