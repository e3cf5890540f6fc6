import { threadKey } from '../intent/intent.ts';
import type { GitHubEvent } from '../store/jobs.ts';
import type { Store } from '../store/store.ts';

/** Stores an event for the workers. GitHub can send one comment twice, even under two delivery ids. */
export function acceptEvent(
  { lanes }: Store,
  deliveryId: string,
  event: GitHubEvent,
): Promise<'added' | 'duplicate'> {
  const identities = [
    `delivery:${deliveryId}`,
    ...(event.kind === 'comment' ? [`comment:${event.commentId}`] : []),
  ];
  return lanes.addOnce({ queue: 'events', lane: laneOf(event), job: event }, identities);
}

/** A check's webhook does not reliably name its pull request. */
function laneOf(event: GitHubEvent): string {
  if ('thread' in event) return threadKey(event.thread);
  return event.kind === 'button' ? event.intentId : `${event.repository.id}-${event.headSha}`;
}
