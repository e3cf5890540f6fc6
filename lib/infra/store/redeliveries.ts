import { z } from 'zod';
import { DAY, PREFIX } from '../redis/keys.ts';
import { parseStored, Records } from '../redis/records.ts';

const HORIZON = `${PREFIX}:redelivery-horizon`;
const askedOf = (guid: string): string => `${PREFIX}:redelivery:${guid}`;

/** Longer than GitHub keeps a delivery. */
const KEPT_SECONDS = 8 * DAY;

/** The requests to send one delivery again. `after` is the id of the failed attempt that GitHub last agreed to repeat. */
const Asked = z.object({ after: z.string().optional(), times: z.number(), at: z.number() });
export type Asked = z.infer<typeof Asked>;

/** Which failed webhooks GitHub has been asked to send again. */
export class Redeliveries extends Records {
  /** Every failure before this time is dealt with. */
  async horizon(): Promise<Date> {
    return new Date(Number(await this.redis.get(HORIZON)));
  }

  async moveHorizon(to: Date): Promise<void> {
    await this.redis.set(HORIZON, to.getTime());
  }

  async asked(guid: string): Promise<Asked | undefined> {
    return parseStored(Asked, await this.redis.get(askedOf(guid)));
  }

  async noteAsked(guid: string, asked: Asked): Promise<void> {
    await this.redis.set(askedOf(guid), JSON.stringify(asked), 'EX', KEPT_SECONDS);
  }
}
