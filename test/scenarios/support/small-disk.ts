import { appendFile, mkdir, readFile, rm, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findProgram } from '../../../lib/util/find-program.ts';
import { parseSettings } from '../../../lib/util/settings/settings.ts';
import { PATH } from './stage.ts';

/** Starts a worker whose data folder is a file system of its own. */
export async function workerOnSmallDisk(stage, megabytes, settings = {}) {
  const disk = join(stage.dir, 'disk');
  await mkdir(disk);
  const bwrap = await findProgram('bwrap', parseSettings({ PATH }, stage.dir).searchPath);
  const mounts = ['--dev-bind', '/', '/', '--size', String(megabytes * 1e6), '--tmpfs', disk];
  const worker = stage.launch(['worker'], { LATHE_DATA_DIR: disk, ...settings }, [
    bwrap,
    '--die-with-parent',
    ...mounts,
  ]);
  await worker.printed(/worker is ready/);
  const inner = (await readFile(`/proc/${worker.pid}/task/${worker.pid}/children`, 'utf8')).trim();
  const ballast = `/proc/${inner}/root${disk}/ballast`;
  return {
    worker,
    async fill({ sparedMegabytes = 0 } = {}) {
      await expect(appendFile(ballast, Buffer.alloc(megabytes * 1e6 + 65_536))).rejects.toThrow('ENOSPC');
      await truncate(ballast, (await stat(ballast)).size - sparedMegabytes * 1e6);
    },
    free: () => rm(ballast, { force: true }),
  };
}
