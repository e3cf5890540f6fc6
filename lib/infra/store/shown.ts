import { z } from 'zod';
import { KEYS } from '../redis/keys.ts';
import { Records } from '../redis/records.ts';

const Check = z.object({ headSha: z.string(), isCompleted: z.boolean(), digest: z.string() });

/** What GitHub shows of an Intent. A digest spares a write that would change nothing. */
export const Shown = z.object({
  comment: z.object({ id: z.number(), inlineThread: z.number().optional(), digest: z.string() }).optional(),
  /** When, by GitHub's clock, the request for approval first stood in the status comment. */
  askedAt: z.string().optional(),
  /** What the last edit showed apart from progress (stored as `face`), and when it was made. */
  edit: z.object({ face: z.string(), at: z.number() }).optional(),
  check: Check.extend({ id: z.number() }).optional(),
  /** A check run whose creation was begun, and may have gone through unseen. */
  creating: Check.optional(),
  /** Each commit on which one was begun, since a frozen worker's may land there at any time. */
  checkedCommits: z.array(z.string()).optional(),
});
export type Shown = z.infer<typeof Shown>;

export class ShownRecords extends Records {
  async of(intentId: string): Promise<Shown> {
    return Shown.parse(JSON.parse((await this.redis.get(KEYS.shown(intentId))) ?? '{}'));
  }

  /** Only the thread's report group writes here, so there is no race. */
  async update(intentId: string, change: Shown): Promise<void> {
    await this.redis.set(KEYS.shown(intentId), JSON.stringify({ ...(await this.of(intentId)), ...change }));
  }
}
