import type { Intent } from '../../lib/domain/intent/intent.ts';
import type { Listing } from '../../lib/domain/intent/listings.ts';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { ApiContext } from './context.ts';

const PLACE = /^[\d:.TZ-]{24}\|int_[\w-]{22}$/;

export function badCursor(): Refusal {
  return new Refusal('INVALID_FIELD', 'cursor: must be the next_cursor of an earlier page of this list.');
}

/** One page of a collection. A cursor names a place in time, so what arrives meanwhile shifts nothing. */
export async function listIntents(
  { store }: ApiContext,
  wanted: Pick<Listing, 'collection' | 'facets'>,
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<{ intents: Intent[]; nextCursor?: string }> {
  const before = cursor ? Buffer.from(cursor, 'base64url').toString() : undefined;
  if (before !== undefined && !PLACE.test(before)) throw badCursor();
  const { ids, next } = await store.intentIndex.search({ ...wanted, limit, before });
  return {
    intents: await Promise.all(ids.map((id) => store.intents.get(id))),
    nextCursor: next && Buffer.from(next).toString('base64url'),
  };
}
