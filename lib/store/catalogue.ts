import type { Redis } from 'ioredis';
import { Intent } from '../intent/intent.ts';
import { type Listing, listingsOf } from '../intent/listings.ts';
import { RUN_STATUSES, type RunStatus } from '../intent/run-status.ts';
import { STATES, type State } from '../intent/states.ts';
import { type RedisCommand, writeIf } from './atomic.ts';
import { commandsToNotePull } from './figures.ts';
import { KEYS } from './keys.ts';

export interface Search extends Pick<Listing, 'collection' | 'facets'> {
  limit: number;
  /** A place that an earlier search gave as `next`. */
  before?: string;
}

const BATCH = 500;

/** Finds Intents and runs, newest first, in a time that does not grow with their number. */
export class Catalogue {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Gives the ids of Intents. With several facets, it walks the rarest and looks each up in the others. */
  async search({ limit, before, ...wanted }: Search): Promise<{ ids: string[]; next?: string }> {
    const [all = '', ...narrower] = keysOf(wanted);
    const sized = await Promise.all(
      narrower.map(async (key) => ({ key, size: await this.#redis.zcard(key) })),
    );
    const [walked = all, ...others] = sized.sort((a, b) => a.size - b.size).map(({ key }) => key);
    const step = others.length > 0 ? BATCH : limit + 1;
    const found: string[] = [];
    for (let from = before; found.length <= limit; ) {
      const places = await this.#redis.zrevrangebylex(walked, from ? `(${from}` : '+', '-', 'LIMIT', 0, step);
      if (places.length === 0) break;
      const scores = await Promise.all(others.map((key) => this.#redis.zmscore(key, places)));
      found.push(...places.filter((_, index) => scores.every((inOne) => inOne[index] !== null)));
      from = places.at(-1);
    }
    const ids = found.slice(0, limit).map((place) => place.slice(place.indexOf('|') + 1));
    return { ids, next: found.length > limit ? found[limit - 1] : undefined };
  }

  async intentOfRun(runId: string): Promise<string | undefined> {
    return (await this.#redis.hget(KEYS.runs, runId)) ?? undefined;
  }

  countByState(): Promise<Record<State, number>> {
    return tally(STATES, (state) => this.#redis.zcard(KEYS.list('intents', 'state', state)));
  }

  /** With a day, of the runs that started on it. */
  countRunsByStatus(day = ''): Promise<Record<RunStatus, number>> {
    return tally(RUN_STATUSES, (status) =>
      this.#redis.zlexcount(KEYS.list('runs', 'status', status), `[${day}`, `(${day}~`),
    );
  }

  /** Lists the Intents that were stored before there were lists. Safe beside other writers, and to repeat. */
  async indexOldIntents(): Promise<void> {
    if (await this.#redis.exists(KEYS.listed)) return;
    for await (const keys of this.#redis.scanStream({ match: KEYS.intent('*'), count: BATCH })) {
      for (const key of keys as string[]) {
        const intent = Intent.parse(JSON.parse((await this.#redis.hget(key, 'json')) ?? ''));
        // Whoever has changed it meanwhile has listed it too.
        const isUnchanged = { read: ['HGET', key, 'revision'], is: String(intent.revision) };
        await writeIf(this.#redis, [isUnchanged], commandsToList(undefined, intent));
      }
    }
    await this.#redis.set(KEYS.listed, 1);
  }
}

export function commandsToList(before: Intent | undefined, after: Intent): RedisCommand[] {
  const entriesOf = (intent: Intent): [string, string][] =>
    listingsOf(intent).flatMap((listing) =>
      keysOf(listing).map((key): [string, string] => [key, listing.place]),
    );
  const entries = entriesOf(after);
  const gone = (before ? entriesOf(before) : []).filter(([key]) => !entries.some(([kept]) => kept === key));
  return [
    ...gone.map(([key, place]) => ['ZREM', key, place]),
    ...entries.map(([key, place]) => ['ZADD', key, 0, place]),
    ...(after.run ? [['HSET', KEYS.runs, after.run.id, after.id]] : []),
    ...commandsToNotePull(after),
  ];
}

/** The whole collection, then the list of each facet. */
function keysOf({ collection, facets }: Pick<Listing, 'collection' | 'facets'>): string[] {
  const narrower = Object.entries(facets).flatMap(([name, value]) =>
    value ? KEYS.list(collection, name, value) : [],
  );
  return [KEYS.list(collection), ...narrower];
}

async function tally<Name extends string>(
  names: readonly Name[],
  count: (name: Name) => Promise<number>,
): Promise<Record<Name, number>> {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await count(name)])));
}
