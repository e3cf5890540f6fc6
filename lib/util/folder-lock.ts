import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';

/** How long a process that was killed goes on holding what it had. */
export const STALE_SECONDS = 30;

export type Release = () => Promise<void>;

export interface ClaimedFolder {
  path: string;
  release: Release;
}

/** Takes a path for this process, unless another has it. The path need not exist. */
export async function claim(path: string, onLost: (error: Error) => void): Promise<Release | undefined> {
  await mkdir(dirname(path), { recursive: true });
  try {
    return await lock(path, { stale: STALE_SECONDS * 1000, realpath: false, onCompromised: onLost });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ELOCKED') return undefined;
    throw error;
  }
}

/** The first `<parent>/<n>` that no other process has. */
export async function claimFreeFolder(
  parent: string,
  onLost: (error: Error) => void,
  take: typeof claim = claim,
): Promise<ClaimedFolder> {
  for (let number = 1; ; number++) {
    const path = join(parent, String(number));
    await mkdir(path, { recursive: true, mode: 0o700 });
    const release = await take(path, onLost);
    if (release) return { path, release };
  }
}
