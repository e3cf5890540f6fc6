import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { jitteredBackOffMs } from './back-off.ts';

/** False if the signal cut it short. */
export function pause(ms: number, signal: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}

/** Does the work now, and again and again until the signal aborts. With `backsOff`, less often while it fails. */
export async function repeat(
  { log, until, everyMs, backsOff }: { log: Logger; until: AbortSignal; everyMs: number; backsOff?: boolean },
  work: () => Promise<unknown>,
): Promise<void> {
  let failures = 0;
  do {
    try {
      await work();
      failures = 0;
    } catch (err) {
      log.warn({ err, failures: ++failures }, 'Background work failed, and will be tried again');
    }
  } while (await pause(Math.max(everyMs, backsOff ? jitteredBackOffMs(failures, Math.random()) : 0), until));
}

/** Resolves once the test holds, or the signal aborts. */
export async function waitUntil(
  holds: () => boolean | Promise<boolean>,
  signal: AbortSignal,
  everyMs = 50,
): Promise<void> {
  while (!(await holds()) && (await pause(everyMs, signal)));
}
