import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { Output } from './output.ts';
import type { SandboxCommand, SandboxEnding, SandboxResult } from './sandbox.ts';

export interface Launched {
  stdout: Readable;
  stderr: Readable;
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

/** What every kind of sandbox shares: output, deadline and abort. `launch` kills all on `stop`. */
export async function supervise(
  command: SandboxCommand,
  launch: (stop: AbortSignal) => Launched,
): Promise<SandboxResult> {
  if (command.signal?.aborted) return { ending: { kind: 'aborted' }, stdout: Buffer.alloc(0), stderr: '' };

  // The first reason to stop is the one that is reported.
  const stopper = new AbortController();
  const stop = (reason: SandboxEnding | Error): void => stopper.abort(reason);
  const { stdout, stderr, ending } = launch(stopper.signal);
  const output = new Output(command);

  stdout.on('data', (chunk: Buffer) => {
    try {
      output.addStdout(chunk);
    } catch (error) {
      stop(error instanceof Error ? error : new Error(String(error)));
    }
    if (output.overflowed) stop({ kind: 'limit-hit', limit: 'output' });
  });
  stderr.on('data', (chunk: Buffer) => output.addStderr(chunk));

  const abort = (): void => stop({ kind: 'aborted' });
  const deadline = setTimeout(() => stop({ kind: 'limit-hit', limit: 'time' }), command.timeoutMs);
  command.signal?.addEventListener('abort', abort);
  const ownEnding = await ending.finally(() => {
    clearTimeout(deadline);
    command.signal?.removeEventListener('abort', abort);
    return drain([stdout, stderr]);
  });

  const outcome: SandboxEnding | Error | undefined = stopper.signal.reason ?? ownEnding;
  if (!outcome) throw new StartFailure(output.stderr);
  if (outcome instanceof Error) throw outcome;
  if (outcome.kind === 'exited') output.finishLine();
  return { ending: outcome, stdout: output.stdout, stderr: output.stderr };
}

/** Without a box, a process can leave its group and hold the pipes open, so this does not wait for ever. */
async function drain(streams: Readable[]): Promise<void> {
  const closed = Promise.allSettled(streams.map((stream) => finished(stream)));
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false }).then(() => setImmediate())]);
  for (const stream of streams) stream.destroy();
}
