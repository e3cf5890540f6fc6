import type { Intent } from './intent.ts';

export const LATE_MINUTES = 30;
/** GitHub's clock and Lathe's may differ by this much. */
const SLACK_MS = 60_000;

/** Whether its request reached Lathe so late that the code may have moved on unseen. */
export function cameLate({ payload, log }: Intent): boolean {
  const requestedAt = payload.type === 'task' ? payload.requestedAt : undefined;
  return msBetween(requestedAt, log[0]?.timestamp) > LATE_MINUTES * 60_000;
}

/** Whether a comment of that time was written before the request, and so cannot mean it. */
export function isBeforeRequest(writtenAt: string | undefined, { payload, log }: Intent): boolean {
  return isSurelyBefore(writtenAt, (payload.type === 'task' && payload.requestedAt) || log[0]?.timestamp);
}

export function isSurelyBefore(first: string | undefined, second: string | undefined): boolean {
  return msBetween(first, second) > SLACK_MS;
}

/** For two times of one clock. */
export function isEarlier(first: string | undefined, second: string | undefined): boolean {
  return msBetween(first, second) > 0;
}

/** NaN if either is unknown. */
function msBetween(first: string | undefined, second: string | undefined): number {
  return Date.parse(second ?? '') - Date.parse(first ?? '');
}
