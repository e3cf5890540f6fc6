import { createHash } from 'node:crypto';
import { type Intent, LATHE, type Thread } from './intent.ts';

export interface AuditFact {
  event: 'transition' | 'head-advanced' | 'denial';
  timestamp: string;
  actor: string;
  repository: string;
  number: number;
  intent?: string;
  detail: Record<string, unknown>;
}

/** The `previous` of the first entry. */
export const EMPTY_CHAIN: string = '0'.repeat(64);

export function factsOfUpdate(before: Intent | undefined, after: Intent, at: Date): AuditFact[] {
  const about = { ...placeOf(after.payload.thread), intent: after.id };
  const { level } = after.classification;
  const { headSha } = after.payload;
  const payload = level === 'dangerous' ? after.payload : undefined;
  const transitions = after.log.slice(before?.log.length).map(
    ({ timestamp, actor, ...step }): AuditFact => ({
      event: 'transition',
      timestamp,
      actor,
      ...about,
      detail: { ...step, level, headSha, payload },
    }),
  );
  if (!before || before.payload.headSha === headSha) return transitions;
  const detail = { from: before.payload.headSha, to: headSha };
  return [
    { event: 'head-advanced', timestamp: at.toISOString(), actor: LATHE, ...about, detail },
    ...transitions,
  ];
}

export interface Denial {
  thread: Thread;
  actor: string;
  attempted: string;
  reason: string;
  intent?: string;
}

export function factOfDenial({ thread, actor, intent, ...detail }: Denial, at: Date): AuditFact {
  return { event: 'denial', timestamp: at.toISOString(), actor, ...placeOf(thread), intent, detail };
}

/** Each line names the SHA-256 of the line before it, so none can change unnoticed. */
export function extendChain(head: string, facts: AuditFact[]): { lines: string[]; head: string } {
  const lines: string[] = [];
  let previous = head;
  for (const fact of facts) {
    const line = JSON.stringify({ ...fact, previous });
    lines.push(line);
    previous = createHash('sha256').update(line).digest('hex');
  }
  return { lines, head: previous };
}

function placeOf({ repository, number }: Thread): Pick<AuditFact, 'repository' | 'number'> {
  return { repository: `${repository.owner}/${repository.name}`, number };
}
