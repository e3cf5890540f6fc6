import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import type { Duplex, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { SandboxEnding } from '../sandbox.ts';
import type { Launched } from '../supervise.ts';
import { bwrapArguments, type LaunchPlan } from './arguments.ts';
import { findInitProcess } from './init-process.ts';
import { connectStdio } from './stdio.ts';
import { watch } from './watch.ts';

export function launch(bwrap: string, plan: LaunchPlan, stop: AbortSignal): Launched {
  const { takesTerminal } = plan.command;
  const { child, ...stdio } = connectStdio(plan.scratch.folder, plan.command, (descriptors) =>
    spawn(bwrap, bwrapArguments(plan), {
      // Inside, bwrap is process 1, and its environment can be read.
      env: {},
      // Ctrl-C in Lathe's terminal is for Lathe to act on.
      detached: true,
      stdio: takesTerminal
        ? [0, 1, descriptors[2], 'pipe', 'pipe', 'pipe']
        : [...descriptors, 'pipe', 'pipe'],
    }),
  );
  const ending = Promise.all([attend(child, plan, stop), once(child, 'exit')]).then(([end]) => end);
  const signals = (child.stdio.at(5) as Duplex | undefined)?.on('error', () => {});
  return { ...stdio, ending, signal: (name) => signals?.write(`${name.slice('SIG'.length)}\n`) };
}

async function attend(
  child: ChildProcess,
  plan: LaunchPlan,
  stop: AbortSignal,
): Promise<SandboxEnding | undefined> {
  const launcher = talkTo(child.stdio[3] as Duplex, stop);
  const init = await findInitProcess(await text(child.stdio[4] as Readable));
  if (!init) return undefined;
  try {
    if (!(await launcher.nextLine())) return undefined;
    const proc = await open(`/proc/${init.pid}/root/proc`);
    launcher.proceed();
    return await watch(launcher.nextLine(), `/proc/self/fd/${proc.fd}`, plan).finally(() => proc.close());
  } finally {
    await init.kill();
  }
}

/** `nextLine` gives `undefined` once the launcher is gone, or the run is stopped. */
function talkTo(
  channel: Duplex,
  stop: AbortSignal,
): { nextLine(): Promise<string | undefined>; proceed(): void } {
  // Writing to a launcher that has just been killed is no error.
  channel.on('error', () => {});
  const lines = createInterface({ input: channel, signal: stop })
    .on('error', () => {})
    [Symbol.asyncIterator]();
  return {
    nextLine: async () => (await lines.next().catch(() => undefined))?.value,
    proceed: () => channel.write('\n'),
  };
}
