import { RemoteError } from '../lib/infra/git/remote.ts';
import { GitHubError } from '../lib/infra/github/github.ts';
import { LeaseLost } from '../lib/infra/store/run-journal.ts';
import { Interruption } from '../lib/task/pipeline/task.ts';
import { backOffMs } from '../lib/util/back-off.ts';
import { isFullDisk } from '../lib/util/full-disk.ts';
import { UserError } from '../lib/util/user-error.ts';

/** With the back-off below, twelve attempts span about 25 minutes. */
export const ATTEMPTS = { outage: 12, few: 3 };
const BACK_OFF = { firstMs: 1000, longestMs: 300_000 };

/** For a fault of another kind that is to be waited out as patiently as GitHub's. */
export class Outage extends Error {}

/** Saved work waits for room, or for a worker that has some. */
export function withWorkAtStake(fault: unknown): unknown {
  return isFullDisk(fault) ? new Outage((fault as Error).message) : fault;
}

/** The job did not fail: it is to go on at once, here or elsewhere. */
export function isInterruption(fault: unknown): boolean {
  return fault instanceof Interruption || fault instanceof LeaseLost;
}

/** How long to wait after a failed attempt. Undefined when it is time to give up. */
export function retryDelayMs(
  fault: unknown,
  attempt: number,
  inOutage: number = ATTEMPTS.outage,
): number | undefined {
  if (isInterruption(fault)) return 0;
  const asked = fault instanceof GitHubError ? fault.retryAfterMs : 0;
  if (asked === undefined || fault instanceof UserError) return undefined;
  const isOutage = [GitHubError, RemoteError, Outage].some((kind) => fault instanceof kind);
  if (attempt >= (isOutage ? inOutage : ATTEMPTS.few)) return undefined;
  return Math.max(asked, backOffMs(attempt, BACK_OFF));
}
