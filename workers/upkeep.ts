import { setTimeout as sleep } from 'node:timers/promises';
import { attendToAlarms } from '../lib/requests/alarms.ts';
import type { WorkerContext } from './context.ts';

const ALARMS_EVERY_MS = 2000;
const TIDY_EVERY_MS = 3_600_000;

/**
 * Every worker does this on timers of its own. It is what mends a lost
 * wake-up, so it cannot depend on one, and each worker has its own mirrors to tidy.
 */
export function startUpkeep(context: WorkerContext): { close(): Promise<void> } {
  const { store, site, settings, log } = context;
  const chores = [
    repeat(settings.leaseMs, () => store.lanes.sweep()),
    repeat(ALARMS_EVERY_MS, () => attendToAlarms(context)),
    repeat(TIDY_EVERY_MS, () => site.mirrors.tidy()),
  ];

  async function repeat(everyMs: number, chore: () => Promise<void>): Promise<void> {
    do {
      await chore().catch((err: unknown) => log.warn({ err }, 'Upkeep failed, and will be tried again'));
    } while (await sleep(everyMs, true, { signal: context.stopping }).catch(() => false));
  }

  return {
    async close(): Promise<void> {
      await Promise.all(chores);
    },
  };
}
