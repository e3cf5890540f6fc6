import type { OutputChunk, SessionRecord } from '../../../lib/store/session-record.ts';
import type { Entry } from '../../../lib/store/stream.ts';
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

export function describeChunk({ at, value }: Entry<OutputChunk>): Chunk {
  return { ...value, timestamp: at.toISOString() };
}
