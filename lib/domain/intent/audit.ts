import { sha256 } from '../../util/digest.ts';
import { newsOfMessages } from '../steering/delivery.ts';
import type { AUDIT_EVENTS } from './audit-events.ts';
import { type Acting, credit } from './callers.ts';
import { hasSubject, type Intent, LATHE, repositoryName, type Thread } from './intent.ts';

/** A line of the audit log, before it is chained. */
export interface AuditFact {
  event: (typeof AUDIT_EVENTS)[number];
  timestamp: string;
  /** With a `token`, this is whatever its holder said. */
  actor: string;
  token?: string;
  repository?: string;
  number?: number;
  intent?: string;
  detail: Record<string, unknown>;
}

/** The `previous` of the first entry. */
export const EMPTY_CHAIN: string = '0'.repeat(64);

export function factsOfUpdate(before: Intent | undefined, after: Intent, at: Date): AuditFact[] {
  const about = { ...(hasSubject(after) && placeOf(after.payload.thread)), intent: after.id };
  const { level } = after.classification;
  const [from, to] = [before && headOf(before), headOf(after)];
  const transitions = after.log
    .slice(before?.log.length)
    .map(({ timestamp, actor, onBehalfOf, ...step }): AuditFact => {
      // Without a subject, only the payload says what was asked.
      const isWhole = level === 'dangerous' || (step.from === null && !hasSubject(after));
      const detail = { ...step, level, headSha: to, payload: isWhole ? after.payload : undefined };
      return { event: 'transition', timestamp, ...credit({ actor, onBehalfOf }), ...about, detail };
    });
  const { sent, delivered } = newsOfMessages(before, after);
  const facts = [
    ...transitions,
    ...sent.map(
      ({ id, text, sentAt: timestamp, ...sender }): AuditFact => ({
        event: 'message-sent',
        timestamp,
        ...credit(sender),
        ...about,
        detail: { id, text },
      }),
    ),
    ...delivered.map(
      ({ id }): AuditFact => ({
        event: 'message-delivered',
        timestamp: at.toISOString(),
        actor: LATHE,
        ...about,
        detail: { id },
      }),
    ),
  ];
  if (!before || from === to) return facts;
  return [
    { event: 'head-advanced', timestamp: at.toISOString(), actor: LATHE, ...about, detail: { from, to } },
    ...facts,
  ];
}

export interface Denial extends Acting {
  thread?: Thread;
  attempted: string;
  reason: string;
  intent?: string;
}

export function factOfDenial({ thread, actor, onBehalfOf, intent, ...detail }: Denial, at: Date): AuditFact {
  const about = { ...credit({ actor, onBehalfOf }), ...(thread && placeOf(thread)), intent };
  return { event: 'denial', timestamp: at.toISOString(), ...about, detail };
}

/** Each line names the SHA-256 of the line before it, so none can change unnoticed. */
export function extendChain(head: string, facts: AuditFact[]): { lines: string[]; head: string } {
  const lines: string[] = [];
  let previous = head;
  for (const fact of facts) {
    const line = JSON.stringify({ ...fact, previous });
    lines.push(line);
    previous = sha256(line);
  }
  return { lines, head: previous };
}

function headOf(intent: Intent): string | undefined {
  return hasSubject(intent) ? intent.payload.headSha : undefined;
}

function placeOf({ repository, number }: Thread): Pick<AuditFact, 'repository' | 'number'> {
  return { repository: repositoryName(repository), number: number || undefined };
}
