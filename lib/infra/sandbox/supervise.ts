import { Readable, type Writable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { Output } from './output.ts';
import type { SandboxCommand, SandboxEnding, SandboxResult } from './sandbox.ts';
import { lendTerminal, type TerminalSignal } from './terminal.ts';

export interface Launched {
  /** Absent if the command has all of its input already. */
  stdin?: Writable;
  /** Absent if it writes to the terminal. */
  stdout?: Readable;
  stderr: Readable;
  signal(name: TerminalSignal): void;
  /** Settles when its processes are gone, with `undefined` if it never got as far as the command. */
  ending: Promise<SandboxEnding | undefined>;
}

/** The sandbox failed, and not the command in it. */
export class StartFailure extends Error {
  override name = 'StartFailure';
  readonly stderr: string;

  constructor(stderr: string) {
    super(`The sandbox did not start: ${stderr.trim()}`);
    this.stderr = stderr;
  }
}

const DRAIN_MS = 1000;

/** What every kind of sandbox shares: input, output, deadline and abort. `launch` kills all on `stop`. */
export async function supervise(
  command: SandboxCommand,
  launch: (stop: AbortSignal) => Launched,
): Promise<SandboxResult> {
  if (command.signal?.aborted) return { ending: { kind: 'aborted' }, stdout: Buffer.alloc(0), stderr: '' };

  // The first reason to stop is the one that is reported.
  const stopper = new AbortController();
  const stop = (reason: SandboxEnding | Error): void => stopper.abort(reason);
  const fail = (error: unknown): void => stop(error instanceof Error ? error : new Error(String(error)));
  const takeTerminalBack = command.takesTerminal ? lendTerminal((name) => signal(name)) : undefined;
  const { stdin, stdout, stderr, ending, signal } = launch(stopper.signal);
  const output = new Output(command);
  let isOver = false;

  function read(stream: Readable, add: (chunk: Buffer) => void): void {
    stream.on('data', (chunk: Buffer) => {
      try {
        add(chunk);
      } catch (error) {
        fail(error);
      }
      if (output.overflowed) stop({ kind: 'limit-hit', limit: 'output' });
      // What is left in the pipes at the end is little, and must not be lost to a slow reader.
      if (isOver || !command.whenReady) return;
      stream.pause();
      command.whenReady().then(() => stream.resume(), fail);
    });
  }
  if (stdout) read(stdout, (chunk) => output.addStdout(chunk));
  read(stderr, (chunk) => output.addStderr(chunk));
  if (stdin) feed(stdin, command.stdin);

  const abort = (): void => stop({ kind: 'aborted' });
  const deadline = setTimeout(() => stop({ kind: 'limit-hit', limit: 'time' }), command.timeoutMs);
  command.signal?.addEventListener('abort', abort);
  const ownEnding = await ending.finally(() => {
    clearTimeout(deadline);
    command.signal?.removeEventListener('abort', abort);
    isOver = true;
    stdin?.destroy();
    takeTerminalBack?.(stopper.signal.aborted);
    return drain(stdout ? [stdout, stderr] : [stderr]);
  });

  const outcome: SandboxEnding | Error | undefined = stopper.signal.reason ?? ownEnding;
  if (!outcome) throw new StartFailure(output.stderr);
  if (outcome instanceof Error) throw outcome;
  if (outcome.kind === 'exited') output.finishLine();
  return { ending: outcome, stdout: output.stdout, stderr: output.stderr };
}

/** All of a command's variables. `relayUrl` is where it reaches its relay, if it has one. */
export function environmentOf(
  { pathFirst = [], env, relay }: SandboxCommand,
  { relayUrl, ...own }: Record<'PATH' | 'HOME' | 'TMPDIR' | 'relayUrl', string>,
): Record<string, string> {
  const ofRelay = relay?.env(relayUrl);
  return {
    ...own,
    PATH: [...pathFirst, own.PATH].join(':'),
    LANG: 'C.UTF-8',
    ...env,
    ...ofRelay,
    // It holds other options than the proxy's too.
    ...(env?.JAVA_OPTS && ofRelay?.JAVA_OPTS && { JAVA_OPTS: `${env.JAVA_OPTS} ${ofRelay.JAVA_OPTS}` }),
  };
}

/** With its wrapper before it. The script travels in a variable, so that `pkill -f` does not match its words. */
export function wrapped({ wrapper, ...command }: SandboxCommand): SandboxCommand {
  if (!wrapper) return command;
  return {
    ...command,
    argv: ['/bin/sh', '-c', 'eval "unset LATHE_WRAPPER; $LATHE_WRAPPER"', 'sh', ...command.argv],
    env: { ...command.env, LATHE_WRAPPER: wrapper },
  };
}

/** A command is free to end without reading its input. */
function feed(stdin: Writable, input: SandboxCommand['stdin']): void {
  if (input instanceof Readable) pipeline(input, stdin).catch(() => {});
  else stdin.on('error', () => {}).end(input);
}

/** Without isolation, a process can leave its group and hold the pipes open, so this does not wait for ever. */
async function drain(streams: Readable[]): Promise<void> {
  const closed = Promise.allSettled(streams.map((stream) => finished(stream.resume())));
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false }).then(() => setImmediate())]);
  for (const stream of streams) stream.destroy();
}
