import { chmod, mkdir, mkdtemp, readFile, rm, rmdir, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { removeFolder } from '../../../util/files.ts';
import { AGENT_ID, INSIDE, type Mount, RELAY } from './layout.ts';

/** The host folder that backs one command's temporary folders and generated files. */
export interface Scratch {
  folder: string;
  /** Older than anything that the command writes, and out of its reach. */
  startMarker: string;
  writable: Mount[];
  readOnly: Mount[];
}

/**
 * On disk, so that /tmp cannot fill the memory. Beside the home and not in it, where a command could
 * swap it for a symlink before it is mounted.
 */
export async function createScratch(home: string, loopbackNames: string[] = []): Promise<Scratch> {
  const folder = await mkdtemp(`${resolve(home)}.scratch-`);
  const mountAt = (target: string): Mount => ({ source: join(folder, basename(target)), target });

  const writable = ['/tmp', '/dev/shm'].map(mountAt);
  for (const { source } of writable) {
    await mkdir(source);
    await chmod(source, 0o1777);
  }

  const files = {
    '/etc/passwd': `agent:x:${AGENT_ID}:${AGENT_ID}::${INSIDE.home}:/bin/sh\n`,
    '/etc/group': `agent:x:${AGENT_ID}:\n`,
    '/etc/hosts': `${['127.0.0.1 localhost sandbox', ...loopbackNames].join(' ')}\n::1 localhost\n`,
    // A copy, since the package's own files may be readable by root alone.
    [RELAY.script]: await readFile(new URL('../relay.mjs', import.meta.url), 'utf8'),
  };
  for (const [target, text] of Object.entries(files)) {
    await writeFile(mountAt(target).source, text);
    await chmod(mountAt(target).source, 0o444);
  }

  const startMarker = join(folder, 'started');
  await writeFile(startMarker, '');
  return { folder, startMarker, writable, readOnly: Object.keys(files).map(mountAt) };
}

/** Most commands leave their temporary folders empty. The rest is Lathe's own, and takes no process to delete. */
export async function removeScratch({ folder, writable }: Scratch): Promise<void> {
  try {
    for (const { source } of writable) await rmdir(source);
    await rm(folder, { recursive: true });
  } catch {
    await removeFolder(folder);
  }
}
