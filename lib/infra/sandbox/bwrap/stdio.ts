import { closeSync, constants, openSync } from 'node:fs';
import { chmod, open, writeFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { runSystemTool } from '../../../util/processes.ts';
import type { SandboxCommand } from '../sandbox.ts';

type Input = Pick<SandboxCommand, 'stdin'>;

const REPEAT_END_MS = 100;

/**
 * Node would give the command sockets, which Linux cannot open by name: `echo > /dev/stderr` and
 * `cat /dev/stdin` would fail. So its outputs are named pipes, and its input is a file, or a pipe for a stream.
 */
export async function createStdio(folder: string, { stdin = '' }: Input): Promise<void> {
  const input = join(folder, 'stdin');
  const isStream = stdin instanceof Readable;
  const pipes = [join(folder, 'stdout'), join(folder, 'stderr'), ...(isStream ? [input] : [])];
  await runSystemTool('mkfifo', ['-m', '666', ...pipes]);
  if (!isStream) await writeFile(input, stdin);
  await chmod(input, isStream ? 0o644 : 0o444);
}

/** Lends `start` the command's ends, as descriptors, and returns Lathe's. */
export function connectStdio<Child>(
  folder: string,
  { stdin }: Input,
  start: (descriptors: number[]) => Child,
): { child: Child; stdin?: Writable; stdout: Readable; stderr: Readable } {
  const descriptorOf = (name: string, flags: number): number => openSync(join(folder, name), flags);
  const read = (name: string): Readable =>
    new Socket({ fd: descriptorOf(name, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });

  // Ours first: opening one end of a pipe waits for the other.
  const ours = {
    stdin: stdin instanceof Readable ? openInputPipe(join(folder, 'stdin')) : undefined,
    stdout: read('stdout'),
    stderr: read('stderr'),
  };
  const theirs = [
    descriptorOf('stdin', constants.O_RDONLY),
    descriptorOf('stdout', constants.O_WRONLY),
    descriptorOf('stderr', constants.O_WRONLY),
  ];
  try {
    return { child: start(theirs), ...ours };
  } finally {
    for (const descriptor of theirs) closeSync(descriptor);
  }
}

function openInputPipe(path: string): Writable {
  // Opened both ways, it waits for no reader.
  const pipe = new Socket({ fd: openSync(path, constants.O_RDWR), readable: false });
  return pipe.once('close', () => repeatEnd(path));
}

/**
 * A command that opens /dev/stdin after the end of its input would wait for ever for a writer.
 * So one comes and goes, until the pipe has no reader or is deleted.
 */
async function repeatEnd(path: string): Promise<void> {
  for (;;) {
    await sleep(REPEAT_END_MS, undefined, { ref: false });
    const writer = await open(path, constants.O_WRONLY | constants.O_NONBLOCK).catch(() => undefined);
    if (!writer) return;
    await writer.close();
  }
}
