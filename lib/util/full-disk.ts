import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from './user-error.ts';

const MAX_WAIT_MINUTES = 5;
/** The last two are git's own wording. Its checkout names no cause. */
const FULL_DISK_MESSAGE =
  /no space left on device|disk quota exceeded|out of diskspace|error: unable to write file (?!.*: )/i;

export function isFullDisk(error: unknown): boolean {
  return error instanceof Error && FULL_DISK_MESSAGE.test(error.message);
}

/** Retries while the disk is full, for saving an agent's work that only this disk has. Cleanup runs meanwhile. */
export async function onceThereIsRoom<T>(
  signal: AbortSignal,
  work: () => Promise<T>,
  onFull?: () => void,
): Promise<T> {
  for (const deadline = Date.now() + MAX_WAIT_MINUTES * 60_000; ; await sleep(1000)) {
    try {
      return await work();
    } catch (error) {
      if (!isFullDisk(error)) throw error;
      signal.throwIfAborted();
      onFull?.();
      if (Date.now() > deadline)
        throw new UserError(
          `The disk was full for ${MAX_WAIT_MINUTES} minutes, so the agent's work could not be saved.`,
        );
    }
  }
}
