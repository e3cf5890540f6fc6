import { lastTransition } from '../../lib/domain/intent/lifecycle.ts';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import { isFinished } from '../../lib/domain/intent/states.ts';
import type { SessionRecord, SessionStatus } from '../../lib/features/fleet/records/session-record.ts';
import type { ApiContext } from './context.ts';

const STOPPING_MS = 5000;

/** An Intent can end with no worker there to close its session, as when it is canceled in the queue. */
export async function findSession(
  { store, now }: ApiContext,
  id: string,
): Promise<SessionRecord | undefined> {
  const session = await store.sessions.find(id);
  if (!session || session.ending) return session;
  const intent = await store.intents.get(session.intentId);
  // A worker that is stopping the command closes the session itself, once the last output is stored.
  const { reason, timestamp } = lastTransition(intent);
  const graceMs = session.status === 'running' ? STOPPING_MS : 0;
  if (!isFinished(intent.state) || now().getTime() - Date.parse(timestamp) < graceMs) return session;
  await store.sessions.close(id, { error: `Its Intent ended as ${intent.state}: ${reason}` });
  return store.sessions.find(id);
}

/** It asks nothing about the Sprite, which a session outlives. */
export async function requireSession(
  context: ApiContext,
  { id, sid }: { id: string; sid: string },
): Promise<SessionRecord> {
  const session = await findSession(context, sid);
  if (session?.sprite !== id)
    throw new Refusal('SESSION_NOT_FOUND', 'This Sprite has no session with that id.');
  return session;
}

/** Newest first. The cursor is the id of the last session on the page before. */
export async function pageOfSessions(
  context: ApiContext,
  ids: string[],
  { status, limit, cursor }: { status?: SessionStatus; limit: number; cursor?: string },
): Promise<{ sessions: SessionRecord[]; nextCursor?: string }> {
  if (cursor && !ids.includes(cursor))
    throw new Refusal('INVALID_FIELD', 'cursor: it is not from this list.');
  const rest = ids.slice(cursor ? ids.indexOf(cursor) + 1 : 0);
  const found = await Promise.all(rest.map((id) => findSession(context, id)));
  const matching = found
    .filter((session) => session !== undefined)
    .filter((session) => !status || session.status === status);
  const sessions = matching.slice(0, limit);
  return { sessions, nextCursor: matching.length > limit ? sessions.at(-1)?.id : undefined };
}
