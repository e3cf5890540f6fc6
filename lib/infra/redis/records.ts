import type { Redis } from 'ioredis';
import type { z } from 'zod';

/** The base of each class that keeps one kind of record, and needs nothing but Redis. */
export abstract class Records {
  protected readonly redis: Redis;

  constructor(redis: Redis) {
    this.redis = redis;
  }
}

/** Undefined for a key or a field that is missing. */
export function parseStored<T>(schema: z.ZodType<T>, json: string | null | undefined): T | undefined {
  return typeof json === 'string' ? schema.parse(JSON.parse(json)) : undefined;
}

/** Takes one count for each name, all at once. */
export async function tally<Name extends string>(
  names: readonly Name[],
  count: (name: Name) => Promise<number>,
): Promise<Record<Name, number>> {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await count(name)])));
}
