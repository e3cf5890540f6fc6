import { type Caller, hasRole } from '../../../lib/domain/intent/callers.ts';
import type { OutputChunk, SessionRecord } from '../../../lib/features/fleet/records/session-record.ts';
import type { Entry } from '../../../lib/infra/redis/stream.ts';
import type { Chunk, Session } from '../schemas/sessions.ts';

export function describeSession(session: SessionRecord): Session {
  return {
    session_id: session.id,
    sprite_id: session.sprite,
    intent_id: session.intentId,
    command: session.command,
    status: session.status,
    stdin: session.stdin,
    started_at: session.startedAt,
    ...describeEnding(session),
    buffer_size: session.chunks,
    websocket_path: `/api/sprites/${encodeURIComponent(session.sprite)}/sessions/${session.id}/ws`,
  };
}

export function describeEnding({ ending }: SessionRecord): Pick<Session, 'exit_code' | 'error'> {
  return {
    exit_code: ending && 'exitCode' in ending ? ending.exitCode : null,
    error: ending && 'error' in ending ? ending.error : null,
  };
}

export function canType({ role, token }: Caller, session: SessionRecord): boolean {
  return hasRole(role, token === session.token ? 'operator' : 'admin');
}

/** Input is where a secret is passed, bare, with nothing by which to redact it. */
export function chunksFor(caller: Caller, session: SessionRecord, entries: Entry<OutputChunk>[]): Chunk[] {
  return entries
    .map(({ at, value }) => ({ ...value, timestamp: at.toISOString() }))
    .filter(({ stream }) => stream !== 'stdin' || canType(caller, session));
}
