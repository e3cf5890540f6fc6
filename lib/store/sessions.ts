import type { Redis } from 'ioredis';
import type { Feed } from './feed.ts';

/** Exec sessions, with their input and output. */
export class Sessions {
  constructor(_redis: Redis, _feed: Feed) {}
}
