import { hasSubject, type Intent, repositoryName } from '../../domain/intent/intent.ts';
import { type Listing, listingsOf } from '../../domain/intent/listings.ts';
import { RUN_STATUSES, type RunStatus } from '../../domain/intent/run-status.ts';
import { STATES, type State } from '../../domain/intent/states.ts';
import type { RedisCommand } from '../redis/atomic.ts';
import { KEYS } from '../redis/keys.ts';
import { Records, tally } from '../redis/records.ts';
import { commandsToNotePull } from './stats.ts';

interface Search extends Pick<Listing, 'collection' | 'facets'> {
  limit: number;
  /** A place that an earlier search gave as `next`. */
  before?: string;
}

const BATCH = 500;

/** Each member is `<id> <owner/name>`, scored by the time of its latest request. */
const REPOSITORIES = KEYS.list('repositories');

/** Finds Intents and runs, newest first, in a time that does not grow with their number. */
export class IntentIndex extends Records {
  /** Gives the ids of Intents. With several facets, it walks the rarest and looks each up in the others. */
  async search({ limit, before, ...wanted }: Search): Promise<{ ids: string[]; next?: string }> {
    const [all = '', ...narrower] = keysOf(wanted);
    const sized = await Promise.all(
      narrower.map(async (key) => ({ key, size: await this.redis.zcard(key) })),
    );
    const [walked = all, ...others] = sized.sort((a, b) => a.size - b.size).map(({ key }) => key);
    const step = others.length > 0 ? BATCH : limit + 1;
    const found: string[] = [];
    for (let from = before; found.length <= limit; ) {
      const places = await this.redis.zrevrangebylex(walked, from ? `(${from}` : '+', '-', 'LIMIT', 0, step);
      if (places.length === 0) break;
      const scores = await Promise.all(others.map((key) => this.redis.zmscore(key, places)));
      found.push(...places.filter((_, index) => scores.every((inOne) => inOne[index] !== null)));
      from = places.at(-1);
    }
    const ids = found.slice(0, limit).map((place) => place.slice(place.indexOf('|') + 1));
    return { ids, next: found.length > limit ? found[limit - 1] : undefined };
  }

  async intentOfRun(runId: string): Promise<string | undefined> {
    return (await this.redis.hget(KEYS.runs, runId)) ?? undefined;
  }

  /** Those that have had a request, the latest first. One that was renamed has its latest name. */
  async repositories(): Promise<{ name: string; at: Date }[]> {
    const flat = await this.redis.zrevrange(REPOSITORIES, 0, -1, 'WITHSCORES');
    const latest = new Map<string, { name: string; at: Date }>();
    const names = new Set<string>();
    for (let i = 0; i < flat.length; i += 2) {
      const [id = '', name = ''] = flat[i]?.split(' ') ?? [];
      // A repository that was deleted and made again has the old name, and a new id.
      if (!latest.has(id) && !names.has(name)) latest.set(id, { name, at: new Date(Number(flat[i + 1])) });
      names.add(name);
    }
    return [...latest.values()];
  }

  count(): Promise<number> {
    return this.redis.zcard(KEYS.list('intents'));
  }

  countByState(): Promise<Record<State, number>> {
    return tally(STATES, (state) => this.redis.zcard(KEYS.list('intents', 'state', state)));
  }

  /** With a day, of the runs that started on it. */
  countRunsByStatus(day = ''): Promise<Record<RunStatus, number>> {
    return tally(RUN_STATUSES, (status) =>
      this.redis.zlexcount(KEYS.list('runs', 'status', status), `[${day}`, `(${day}~`),
    );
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
    ...(before ? [] : commandsToNoteRepository(after)),
  ];
}

function commandsToNoteRepository(intent: Intent): RedisCommand[] {
  const [first] = intent.log;
  if (!first || !hasSubject(intent)) return [];
  const { repository } = intent.payload.thread;
  const member = `${repository.id} ${repositoryName(repository)}`;
  return [['ZADD', REPOSITORIES, 'GT', Date.parse(first.timestamp), member]];
}

/** The whole collection, then the list of each facet. */
function keysOf({ collection, facets }: Pick<Listing, 'collection' | 'facets'>): string[] {
  const narrower = Object.entries(facets).flatMap(([name, value]) =>
    value ? KEYS.list(collection, name, value) : [],
  );
  return [KEYS.list(collection), ...narrower];
}
