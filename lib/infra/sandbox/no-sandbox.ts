import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, mkdtemp } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeFolder } from '../../util/files.ts';
import { killIfRunning } from '../../util/processes.ts';
import { startRelay } from './relay.mjs';
import type { Sandbox, SandboxCommand, SandboxEnding, SandboxResult } from './sandbox.ts';
import { type Launched, supervise } from './supervise.ts';

/** Descriptor 3 closes when Lathe ends, however it ends. The watchdog then takes the process group down. */
const LAUNCHER = `
( (trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec "$@" 3<&-
`;

/** Runs commands straight on the host, as Lathe's own user. */
export function noSandbox(searchPath: string): Sandbox {
  return {
    kind: 'none',
    locate: (box) => box,
    locateTool: (hostFolder) => hostFolder,
    handOver: async () => {},
    run: (command) => run(command, searchPath),
    remove: removeFolder,
  };
}

async function run(command: SandboxCommand, searchPath: string): Promise<SandboxResult> {
  // Node would blame a missing working directory on the shell.
  await access(command.box.workspace);
  const relay = command.relay && (await startRelay(command.relay.socketPath, 0));
  try {
    const scratch = await mkdtemp(join(tmpdir(), 'lathe-'));
    const own = {
      PATH: [...(command.pathFirst ?? []), searchPath].join(':'),
      HOME: command.box.home,
      TMPDIR: scratch,
      LANG: 'C.UTF-8',
    };
    const start = (stop: AbortSignal): Launched =>
      launch(command, { ...own, ...command.env, ...(relay && command.relay?.env(relay.url)) }, stop);
    return await supervise(command, start).finally(() => removeFolder(scratch));
  } finally {
    relay?.close();
  }
}

function launch(command: SandboxCommand, env: Record<string, string>, stop: AbortSignal): Launched {
  const { argv, box } = command;
  const io = command.takesTerminal ? 'inherit' : 'pipe';
  const child = spawn('/bin/sh', ['-c', LAUNCHER, 'sh', ...argv], {
    cwd: box.workspace,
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
