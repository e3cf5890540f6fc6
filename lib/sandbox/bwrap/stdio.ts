import { closeSync, constants, openSync } from 'node:fs';
import { chmod, writeFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { runSystemTool } from '../system.ts';

/**
 * Node would give the command sockets, which Linux cannot open by name: `echo > /dev/stderr` and
 * `cat /dev/stdin` would fail. So its input is a file, and its outputs are named pipes.
 */
export async function createStdio(folder: string, stdin: string | Buffer): Promise<void> {
  await writeFile(join(folder, 'stdin'), stdin);
  await chmod(join(folder, 'stdin'), 0o444);
  await runSystemTool('mkfifo', ['-m', '666', join(folder, 'stdout'), join(folder, 'stderr')]);
}

/** Lends `start` the command's ends, as descriptors, and returns Lathe's. */
export function connectStdio<Child>(
  folder: string,
  start: (descriptors: number[]) => Child,
): { child: Child; stdout: Readable; stderr: Readable } {
  const open = (name: string, flags: number): number => openSync(join(folder, name), flags);
  const read = (name: string): Readable =>
    new Socket({ fd: open(name, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });

  // Readers first: opening a pipe to write waits for one.
  const ours = { stdout: read('stdout'), stderr: read('stderr') };
  const theirs = [
    open('stdin', constants.O_RDONLY),
    open('stdout', constants.O_WRONLY),
    open('stderr', constants.O_WRONLY),
  ];
  try {
    return { child: start(theirs), ...ours };
  } finally {
    for (const descriptor of theirs) closeSync(descriptor);
  }
}
