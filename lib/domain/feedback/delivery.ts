import type { Delivery, Reply } from './reply.ts';

const DELIVERIES: Record<Delivery, string> = {
  posted: 'posted',
  'in-status': 'posted in the status comment',
  unsent: 'not posted',
  resolved: 'not posted, since the thread was resolved meanwhile',
  deleted: 'not posted, since the thread was deleted',
  refused: 'not posted, since GitHub did not take it',
};

/** What became of a reply, as plain text. */
export function deliveryText({ delivery, observed }: Pick<Reply, 'delivery' | 'observed'>): string {
  return observed === 'not-pushed' ? 'not posted, since its change was not pushed' : DELIVERIES[delivery];
}
