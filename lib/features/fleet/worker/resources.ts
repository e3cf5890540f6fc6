import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { SandboxProvider } from '../../../infra/sandbox/sandbox.ts';
import { DependencyManager } from '../../../task/dependencies/dependency-manager.ts';
import type { RunAgent } from '../../../task/runners/agent.ts';
import { createAgentRunner } from '../../../task/runners/run-agent.ts';
import { ignoreMissing } from '../../../util/files.ts';
import { type ClaimedFolder, claimFreeFolder } from '../../../util/folder-lock.ts';
import type { Settings } from '../../../util/settings/settings.ts';
import { Mirrors } from './mirrors.ts';
import { Reconciler } from './reconciler.ts';
import { type PoolParts, SpritePool } from './sprite-pool.ts';
import { Sprites } from './sprites.ts';
import { UnsavedSandboxes } from './unsaved-sandboxes.ts';

/** What one worker has on its own machine. All of it but `unsaved` is a cache. */
export interface WorkerResources {
  workerId: string;
  sandboxes: SandboxProvider;
  runAgent: RunAgent;
  mirrors: Mirrors;
  sprites: Sprites;
  reconciler: Reconciler;
  dependencyManager: DependencyManager;
  unsaved: UnsavedSandboxes;
  /** The folder for the repositories of eval trials. */
  trialsFolder: string;
  close(): Promise<void>;
}

export async function openWorkerResources(
  settings: Settings,
  { sandboxes, workerRegistry, now }: Pick<PoolParts, 'sandboxes' | 'workerRegistry' | 'now'>,
  onLost: (error: Error) => void,
): Promise<WorkerResources> {
  const { searchPath, concurrency, sprites: limits } = settings;
  const { path: folder, release } = await claimFolder(settings, onLost);
  const unsaved = new UnsavedSandboxes(dirname(folder), sandboxes, now);
  // Whatever is there was left by a crash.
  await unsaved.clear(join(folder, 'sprites'));
  const trialsFolder = join(folder, 'islands');
  await rm(trialsFolder, { recursive: true, force: true });
  const shared = {
    workerId: await idIn(folder),
    sandboxes,
    mirrors: new Mirrors(join(folder, 'mirrors'), searchPath),
    dependencyManager: new DependencyManager({ folder: join(folder, 'workshop'), sandboxes, settings }),
  };
  const parts = { ...shared, folder, concurrency, limits, workerRegistry, now };
  const pool = new SpritePool(parts);
  return {
    ...shared,
    runAgent: createAgentRunner({ settings: settings.agent, searchPath }),
    sprites: new Sprites(pool, parts),
    reconciler: new Reconciler(pool, parts),
    unsaved,
    trialsFolder,
    async close(): Promise<void> {
      await unsaved.clear(join(folder, 'sprites'));
      await release();
    },
  };
}

/** It goes with the folder and not the host's name, which a container changes at every start. */
async function idIn(folder: string): Promise<string> {
  const path = join(folder, 'id');
  const known = await readFile(path, 'utf8').catch(ignoreMissing);
  if (known && /^worker-[0-9a-f]+$/.test(known)) return known;
  const id = `worker-${randomBytes(4).toString('hex')}`;
  await writeFile(path, id);
  return id;
}

/** Workers that share a data folder each take the first `workers/<n>` that is free. */
async function claimFolder(
  { dataDir, redisUrl }: Settings,
  onLost: (error: Error) => void,
): Promise<ClaimedFolder> {
  if (redisUrl) return claimFreeFolder(join(dataDir, 'workers'), onLost);
  // Number 0 goes with the private Redis, which has a lock of its own.
  const path = join(dataDir, 'workers', '0');
  await mkdir(path, { recursive: true, mode: 0o700 });
  return { path, release: async () => {} };
}
