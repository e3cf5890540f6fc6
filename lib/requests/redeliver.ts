import type { Delivery, DeliveryLog } from '../github/deliveries.ts';
import { GONE, NOT_FOUND, UNPROCESSABLE, unless } from '../github/errors.ts';
import type { Asked } from '../store/redeliveries.ts';
import type { Context } from './context.ts';

const HOUR_MS = 3_600_000;
/** As long as github.com keeps a delivery. */
const WINDOW_MS = 72 * HOUR_MS;
/** An attempt shows in GitHub's list some time after the time that it bears. */
const OVERLAP_MS = HOUR_MS;
const MAX_TIMES = 10;
/** GitHub allows an App 900 points a minute, and a write costs 5. */
const MAX_AT_ONCE = 100;
/** Lathe read these and refused them, and would again. */
const REFUSED_FOR_GOOD = [400, 413, 415];

export interface Round {
  deliveries: DeliveryLog;
  /** Such as `issue_comment.created`. */
  wanted: readonly string[];
  /** The wait before a second redelivery. It doubles for each one more. */
  backOffMs: number;
}

/**
 * Asks GitHub for the webhooks that failed, oldest first, and gives how many. To ask twice is harmless,
 * since intake knows a twin, so web processes need not take turns.
 */
export async function redeliverFailed(
  { store: { redeliveries }, now }: Pick<Context, 'store' | 'now'>,
  { deliveries, wanted, backOffMs }: Round,
): Promise<number> {
  const startedAt = now().getTime();
  const since = Math.max((await redeliveries.horizon()).getTime(), startedAt - WINDOW_MS);
  const failures = newestAttempts(await deliveries.failedSince(new Date(since)));
  let horizon = startedAt - OVERLAP_MS;
  let count = 0;
  for (const failure of failures.filter(({ event, action }) => wanted.includes(`${event}.${action}`))) {
    const asked = await redeliveries.asked(failure.guid);
    if (isSettled(failure, asked)) continue;
    const failedAt = Date.parse(failure.delivered_at);
    const isDue = !asked || failedAt + backOffMs * 2 ** (asked.times - 1) <= startedAt;
    if (isDue && count < MAX_AT_ONCE) {
      await unless([NOT_FOUND, GONE, UNPROCESSABLE], deliveries.redeliver(failure));
      await redeliveries.noteAsked(failure.guid, { after: failure.id, times: (asked?.times ?? 0) + 1 });
      count++;
    } else horizon = Math.min(horizon, failedAt);
  }
  await redeliveries.moveHorizon(new Date(horizon));
  return count;
}

/** In the order of their first attempts. */
function newestAttempts(newestFirst: Delivery[]): Delivery[] {
  return [...new Map(newestFirst.toReversed().map((attempt) => [attempt.guid, attempt])).values()];
}

/** A redelivery that fails is a newer attempt, so with none newer it has arrived. */
function isSettled({ id, status_code }: Delivery, asked: Asked | undefined): boolean {
  return REFUSED_FOR_GOOD.includes(status_code) || asked?.after === id || (asked?.times ?? 0) >= MAX_TIMES;
}
