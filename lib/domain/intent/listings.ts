import { tokenIn } from './callers.ts';
import { type Intent, LATHE } from './intent.ts';
import type { CALLER_SOURCES } from './payload.ts';
import { runStatusOf } from './run-status.ts';

export interface Source {
  type: (typeof CALLER_SOURCES)[number] | 'webhook';
  id: string;
}

/** An Intent's entry in one sorted index, with the facets that it can be filtered by. */
export interface Listing {
  collection: 'intents' | 'runs';
  /** Sorts by time, and ends in the Intent's id. */
  place: string;
  facets: Record<string, string | undefined>;
}

export function sourceOfIntent({ payload, requester, log }: Intent): Source {
  if (payload.type === 'free-form') return payload.source;
  if (requester === LATHE && payload.type === 'task') return { type: 'cron', id: requester };
  const token = tokenIn(requester);
  return token ? { type: 'operator', id: log[0]?.onBehalfOf ?? token } : { type: 'webhook', id: requester };
}

export function listingsOf(intent: Intent): Listing[] {
  const { id, log, state, classification, run } = intent;
  const listed: Listing = {
    collection: 'intents',
    place: `${log[0]?.timestamp}|${id}`,
    facets: { state, kind: classification.kind, source: sourceOfIntent(intent).type },
  };
  if (!run) return [listed];
  const place = `${log.find(({ to }) => to === 'running')?.timestamp}|${id}`;
  return [listed, { collection: 'runs', place, facets: { status: runStatusOf(intent), sprite: run.sprite } }];
}
