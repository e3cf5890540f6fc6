import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { z } from 'zod';
import { entriesIn, parseJsonObject } from '../../util/json.ts';
import { type RedisCommand, writeIf } from '../redis/atomic.ts';
import { KEYS } from '../redis/keys.ts';
import { Records } from '../redis/records.ts';

const MOST_KEPT = 1000;

/** Of several workers that meet one text, only the one that removes it adds it. */
const MOVE = `
if #ARGV > 1 and redis.call(unpack(ARGV, 2)) == 0 then return 0 end
redis.call('LPUSH', KEYS[1], ARGV[1])
redis.call('LTRIM', KEYS[1], 0, ${MOST_KEPT - 1})
return 1`;

/** A job, a timer or a message to a worker that could not be parsed. */
export const DeadLetter = z.object({
  id: z.string(),
  queue: z.string().describe("A queue's name, `timers`, or `inbox` for a message to a worker"),
  group: z.string().describe('For `inbox`, the worker. Empty for `timers`'),
  raw: z.string().describe('The stored text. The API undoes its JSON escapes, and redacts it'),
  reason: z.string(),
  at: z.iso.datetime(),
});
export type DeadLetter = z.infer<typeof DeadLetter>;

/** What it takes to date and log a dead letter. */
export interface ParseContext {
  log: Logger;
  now(): Date;
}

interface Stored extends Pick<DeadLetter, 'queue' | 'group'> {
  bytes: Buffer;
  /** The command that removes it, without the bytes, which come last. None if it is removed already. */
  removal?: RedisCommand;
}

/** Keeps what cannot be parsed where it blocks nothing, and where an operator can see it. */
export class DeadLetters extends Records {
  /** Undefined if it does not fit the schema, and then it has become a dead letter. */
  async parse<T>({ log, now }: ParseContext, schema: z.ZodType<T>, stored: Stored): Promise<T | undefined> {
    const { queue, group, bytes, removal } = stored;
    const raw = bytes.toString();
    // No guard could match bytes that are not UTF-8, so such a job would never finish.
    const json = isUtf8(bytes) ? parseJsonObject(raw) : undefined;
    const { data, error } = schema.safeParse(json);
    if (!error) return data;
    const reason = json ? z.prettifyError(error) : 'It is not a JSON object.';
    const about = { id: randomUUID(), queue, group, reason };
    const letter = JSON.stringify({ ...about, raw, at: now().toISOString() });
    if (await this.redis.eval(MOVE, 1, KEYS.deadLetters, letter, ...(removal ? [...removal, bytes] : [])))
      log.error(about, 'A job could not be parsed, and was moved to the dead-letter list');
    return undefined;
  }

  count(): Promise<number> {
    return this.redis.llen(KEYS.deadLetters);
  }

  /** Newest first. */
  async list(): Promise<DeadLetter[]> {
    return entriesIn((await this.redis.lrange(KEYS.deadLetters, 0, -1)).join('\n'), DeadLetter);
  }

  /** Undefined if there is no such letter. A job that is requeued is taken up at the next sweep. */
  async remove(id: string, { requeue }: { requeue: boolean }): Promise<DeadLetter | undefined> {
    for (;;) {
      const texts = await this.redis.lrange(KEYS.deadLetters, 0, -1);
      const index = texts.findIndex((text) => entriesIn(text, DeadLetter)[0]?.id === id);
      const text = texts[index];
      if (!text) return undefined;
      const letter = DeadLetter.parse(JSON.parse(text));
      const isThere = { read: ['LINDEX', KEYS.deadLetters, index], is: text };
      const commands = [['LREM', KEYS.deadLetters, 1, text], ...(requeue ? commandsToRequeue(letter) : [])];
      if (!(await writeIf(this.redis, [isThere], commands))) return letter;
    }
  }
}

function commandsToRequeue({ queue, group, raw }: DeadLetter): RedisCommand[] {
  if (queue === 'timers') return [['ZADD', KEYS.timers, 0, raw]];
  if (queue === 'inbox') return [['RPUSH', KEYS.inbox(group), raw]];
  return [
    ['RPUSH', KEYS.group(queue, group), raw],
    ['SADD', KEYS.busyGroups(queue), group],
  ];
}
