import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import type { Settings } from '../config/settings.ts';
import type { RunAgent } from '../runners/agent.ts';
import { createAgentRunner } from '../runners/run-agent.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { openWorkshop } from '../workshop/open-workshop.ts';
import type { Workshop } from '../workshop/workshop.ts';
import { Mirrors } from './mirrors.ts';
import { Sprites } from './sprites.ts';

/** What one worker has on its own machine. All of it is a cache. */
export interface Site {
  sandbox: Sandbox;
  runAgent: RunAgent;
  mirrors: Mirrors;
  sprites: Sprites;
  workshop: Workshop;
  close(): Promise<void>;
}

interface ClaimedFolder {
  path: string;
  release(): Promise<void>;
}

export async function openSite(
  settings: Settings,
  sandbox: Sandbox,
  onLost: (error: Error) => void,
): Promise<Site> {
  const { searchPath } = settings;
  const folder = await claimFolder(settings, onLost);
  const workspaces = join(folder.path, 'sprites');
  // Whatever is there was left by a crash.
  await sandbox.remove(workspaces);
  return {
    sandbox,
    runAgent: createAgentRunner({ sandbox, settings: settings.agent, searchPath }),
    mirrors: new Mirrors(join(folder.path, 'mirrors'), searchPath),
    sprites: new Sprites(workspaces, settings.concurrency, sandbox),
    workshop: openWorkshop({ folder: join(folder.path, 'workshop'), sandbox, settings }),
    async close(): Promise<void> {
      await sandbox.remove(workspaces);
      await folder.release();
    },
  };
}

/** Workers that share a data folder each take the first `workers/<n>` that is free. */
async function claimFolder(
  { dataDir, redisUrl }: Settings,
  onLost: (error: Error) => void,
): Promise<ClaimedFolder> {
  for (let number = redisUrl ? 1 : 0; ; number++) {
    const path = join(dataDir, 'workers', String(number));
    await mkdir(path, { recursive: true, mode: 0o700 });
    // Number 0 goes with the private Redis, which has a lock of its own.
    if (number === 0) return { path, release: async () => {} };
    try {
      return { path, release: await lock(path, { stale: 30_000, onCompromised: onLost }) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    }
  }
}
