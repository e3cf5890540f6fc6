import { threadKey } from '../../domain/intent/intent.ts';
import { type GitHubEvent, reviewGroupOf } from '../../infra/queue/jobs.ts';
import type { Store } from '../store.ts';

/** Stores an event for the workers. GitHub can send one event twice, even under two delivery ids. */
export function acceptEvent(
  { jobGroups }: Store,
  deliveryId: string,
  event: GitHubEvent,
): Promise<'added' | 'duplicate'> {
  // One review's delivery can hold both an approval and a command.
  const identities = [`delivery:${deliveryId}:${event.kind}`, ...identityOf(event)];
  return jobGroups.addOnce({ queue: 'events', group: groupOf(event), job: event }, identities);
}

function identityOf(event: GitHubEvent): string[] {
  switch (event.kind) {
    case 'comment':
      return [`comment:${event.origin.kind}:${event.origin.id}`];
    case 'approving-review':
      return [`review:${event.reviewId}`];
    case 'label': {
      // A labelling has no id, and its time is only to the second.
      const what = Buffer.from(JSON.stringify([event.actor, event.label])).toString('hex');
      return [`label:${threadKey(event.thread)}:${event.at}:${what}`];
    }
    default:
      return [];
  }
}

/** A check's webhook does not reliably name its pull request. */
function groupOf(event: GitHubEvent): string {
  if ('thread' in event) return threadKey(event.thread);
  if (event.kind === 'independent-review') return reviewGroupOf(event);
  return event.kind === 'button' ? event.intentId : `${event.repository.id}-${event.headSha}`;
}
