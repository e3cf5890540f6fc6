import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from './user-error.ts';

const PATIENCE_MINUTES = 5;
/** The last two are git's own wording. Its checkout names no cause. */
const OF_A_FULL_DISK =
  /no space left on device|disk quota exceeded|out of diskspace|error: unable to write file (?!.*: )/i;

export function isFullDisk(fault: unknown): boolean {
  return fault instanceof Error && OF_A_FULL_DISK.test(fault.message);
}

/** For taking in a finished agent's work, which only this disk has. Meanwhile, upkeep frees what it can. */
export async function onceThereIsRoom<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MINUTES * 60_000; ; await sleep(1000)) {
    try {
      return await work();
    } catch (fault) {
      if (!isFullDisk(fault)) throw fault;
      signal.throwIfAborted();
      if (Date.now() > deadline)
        throw new UserError(
          `The disk was full for ${PATIENCE_MINUTES} minutes, so the agent's work could not be saved.`,
        );
    }
  }
}
