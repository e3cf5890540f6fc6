import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, mkdtemp, rename } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { ignoreMissing, removeFolder } from '../../../util/files.ts';
import { killIfRunning } from '../../../util/processes.ts';
import type { SandboxSettings } from '../../../util/settings/settings.ts';
import { type HostRuntime, hostSandbox } from '../host/host-sandbox.ts';
import { startRelay } from '../relay.mjs';
import type {
  Sandbox,
  SandboxCommand,
  SandboxEnding,
  SandboxPaths,
  SandboxProvider,
  SandboxResult,
} from '../sandbox.ts';
import { environmentOf, type Launched, supervise } from '../supervise.ts';

/** Descriptor 3 closes when Lathe ends, however it ends. The watchdog then takes the process group down. */
const LAUNCHER = `
( (trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec "$@" 3<&-
`;

/** Runs commands straight on the host, as Lathe's own user. */
export async function openNone(_: SandboxSettings, searchPath: string): Promise<SandboxProvider> {
  const traits = { kind: 'none', isIsolated: false } as const;
  const runtime: HostRuntime = {
    ...traits,
    toolPath: (hostPath) => hostPath,
    run: (command, folders) => run(command, folders, searchPath),
  };
  return {
    ...traits,
    open: (id, visibleAt) => ({
      ...hostSandbox(runtime, id, visibleAt),
      withStandIn: (work) => withFilesAside(hostSandbox(runtime, id, visibleAt), work),
    }),
  };
}

async function withFilesAside<T>(standIn: Sandbox, work: (standIn: Sandbox) => Promise<T>): Promise<T> {
  const folders = Object.values(standIn.paths);
  for (const folder of folders) await rename(folder, `${folder}.aside`).catch(ignoreMissing);
  try {
    return await work(standIn);
  } finally {
    for (const folder of folders) {
      await removeFolder(folder);
      await rename(`${folder}.aside`, folder).catch(ignoreMissing);
    }
  }
}

async function run(
  command: SandboxCommand,
  { workspace, home }: SandboxPaths,
  searchPath: string,
): Promise<SandboxResult> {
  // Node would blame a missing working directory on the shell.
  await access(workspace);
  const relay = command.relay && (await startRelay(command.relay.socketPath, 0));
  try {
    const scratch = await mkdtemp(join(tmpdir(), 'lathe-'));
    const own = { PATH: searchPath, HOME: home, TMPDIR: scratch, relayUrl: relay?.url ?? '' };
    const start = (stop: AbortSignal): Launched =>
      launch(command, workspace, environmentOf(command, own), stop);
    return await supervise(command, start).finally(() => removeFolder(scratch));
  } finally {
    relay?.close();
  }
}

function launch(
  command: SandboxCommand,
  cwd: string,
  env: Record<string, string>,
  stop: AbortSignal,
): Launched {
  const io = command.takesTerminal ? 'inherit' : 'pipe';
  const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...command.argv], {
    cwd,
    env,
    detached: true,
    stdio: [io, io, 'pipe', 'pipe'],
  }) as ChildProcessWithoutNullStreams;
  const signalGroup = (name: NodeJS.Signals): void => {
    if (child.pid) killIfRunning(-child.pid, name);
  };
  const killGroup = (): void => signalGroup('SIGKILL');
  stop.addEventListener('abort', killGroup);

  async function end(): Promise<SandboxEnding> {
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    stop.removeEventListener('abort', killGroup);
    killGroup();
    return { kind: 'exited', code: code ?? 128 + constants.signals[signal] };
  }
  return {
    stdin: child.stdin,
    stdout: child.stdout,
    stderr: child.stderr,
    signal: signalGroup,
    ending: end(),
  };
}
