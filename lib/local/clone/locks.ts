import { readFile, stat, writeFile } from 'node:fs/promises';
import { uptime } from 'node:os';
import { ignoreMissing } from '../../util/files.ts';
import { claim, type Release } from '../../util/folder-lock.ts';

/** As `claim`, but a command that Ctrl-Z has suspended keeps what it has, though it cannot renew its lock. */
export async function claimLocally(
  path: string,
  onLost: (error: Error) => void,
): Promise<Release | undefined> {
  if (await isHolderAlive(path)) return undefined;
  const release = await claim(path, onLost);
  if (release) await writeFile(`${path}.pid`, String(process.pid));
  return release;
}

export async function isHolderAlive(path: string): Promise<boolean> {
  const lock = await stat(`${path}.lock`).catch(ignoreMissing);
  // After a restart of the machine, the number is some other program's.
  if (!lock || lock.mtimeMs < Date.now() - uptime() * 1000) return false;
  const pid = Number(await readFile(`${path}.pid`, 'utf8').catch(ignoreMissing));
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}
