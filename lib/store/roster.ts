import type { Redis } from 'ioredis';
import type { Feed } from './feed.ts';

/** The workers and their Sprites, as each worker last observed them. */
export class Roster {
  constructor(_redis: Redis, _feed: Feed) {}
}
