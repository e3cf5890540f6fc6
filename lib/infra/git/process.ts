import { type SpawnOptions, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';

const DEADLINE_MS = 10 * 60_000;
const KILL_AFTER_MS = 5000;
const MAX_OUTPUT_BYTES = 500 * 1024 * 1024;

/** Why git failed, if it did. There is no exit code if it did not start, or was killed. */
type Exit = { stdout: Buffer; failure?: string; exitCode?: number };

/** A run starts git dozens of times, and execa costs over twice what `spawn` does. */
export async function spawnGit(args: string[], input: string | Buffer, options: SpawnOptions): Promise<Exit> {
  const child = spawn('git', args, options);
  let problem: string | undefined;
  function stop(because: string): void {
    if (problem) return;
    problem = because;
    child.kill();
    // A child of git's, such as ssh or a hook, outlives it and would keep the pipes open.
    for (const pipe of child.stdio) pipe?.destroy();
    setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS).unref();
  }
  const deadline = setTimeout(stop, DEADLINE_MS, 'it ran out of time');
  const [output, errors] = [collect(child.stdout, stop), collect(child.stderr, stop)];
  // Git may exit before it has read its input. Its exit code tells the rest.
  child.stdin?.on('error', () => {}).end(input);
  child.on('error', ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'ABORT_ERR') stop('it was stopped');
    else problem = code === 'ENOENT' ? 'git is not on PATH' : message;
  });
  await new Promise((resolve) => child.on('close', resolve));
  clearTimeout(deadline);
  if (problem) return { stdout: Buffer.alloc(0), failure: problem };
  const stdout = Buffer.concat(output);
  if (child.exitCode === 0) return { stdout };
  const failure =
    String(Buffer.concat(errors)).trim() || `it ended with ${child.signalCode ?? child.exitCode}`;
  return { stdout, failure, exitCode: child.exitCode ?? undefined };
}

function collect(stream: Readable | null, stop: (because: string) => void): Buffer[] {
  const chunks: Buffer[] = [];
  let bytes = 0;
  stream?.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MAX_OUTPUT_BYTES) chunks.push(chunk);
    else stop('its output is too large');
  });
  return chunks;
}
