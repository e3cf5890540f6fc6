import type { Redis } from 'ioredis';
import { z } from 'zod';
import { STATES } from '../../domain/intent/states.ts';
import type { KeyWatcher } from '../redis/key-watcher.ts';
import { KEYS } from '../redis/keys.ts';
import { Stream } from '../redis/stream.ts';

/** An entry of the feed. It says only what to read again, so that a follower who misses one loses nothing for good. */
export const Change = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('intent'), id: z.string(), state: z.enum(STATES) }),
  z.object({ kind: z.enum(['run', 'sprite']), id: z.string() }),
  z.object({ kind: z.enum(['fleet', 'audit']) }),
]);
export type Change = z.infer<typeof Change>;

export type Feed = Stream<Change>;

export function openFeed(redis: Redis, watcher: KeyWatcher): Feed {
  return new Stream(redis, watcher, { key: KEYS.feed, schema: Change, maxLength: 10_000 });
}
