import { constants } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SandboxEnding, SandboxLimit } from '../sandbox.ts';
import type { LaunchPlan } from './arguments.ts';
import { checkFiles, checkUsage } from './limits.ts';

type Check = () => Promise<SandboxLimit | undefined>;

const USAGE_EVERY_MS = 100;
const FILES_EVERY_MS = 1000;
const KILLED = 128 + constants.signals.SIGKILL;
const FILE_TOO_LARGE = 128 + constants.signals.SIGXFSZ;

/** Resolves when the command ends or passes a limit. `exitCode` gives nothing if the run was cut short. */
export async function watch(
  exitCode: Promise<string | undefined>,
  proc: string,
  { folders: { workspace, home }, scratch, limits }: LaunchPlan,
): Promise<SandboxEnding> {
  const folders = [workspace, home, scratch.folder].map((folder) => resolve(folder));
  const usage: Check = () => checkUsage(proc, limits);
  const files: Check = () => checkFiles(folders, scratch.startMarker, limits);

  async function ownEnding(): Promise<SandboxEnding> {
    const line = await exitCode;
    if (!line) return { kind: 'exited', code: KILLED };
    const code = Number(line);
    // A command often ends because a fork or a write was refused, before any watcher has looked.
    const limit = code === FILE_TOO_LARGE ? 'file-size' : ((await usage()) ?? (await files()));
    return limit ? { kind: 'limit-hit', limit } : { kind: 'exited', code };
  }

  const over = new AbortController();
  return Promise.race([
    ownEnding(),
    untilLimitHit(usage, USAGE_EVERY_MS, over.signal),
    untilLimitHit(files, FILES_EVERY_MS, over.signal),
  ]).finally(() => over.abort());
}

async function untilLimitHit(check: Check, everyMs: number, signal: AbortSignal): Promise<SandboxEnding> {
  let pauseMs = everyMs;
  for (;;) {
    await sleep(pauseMs, undefined, { signal });
    const began = performance.now();
    const limit = await check();
    if (limit) return { kind: 'limit-hit', limit };
    // A large sandbox is looked at less often, so that watching it stays cheap.
    pauseMs = Math.min(everyMs * 10, Math.max(everyMs, (performance.now() - began) * 4));
  }
}
