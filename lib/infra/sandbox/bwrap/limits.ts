import { readdir, readFile } from 'node:fs/promises';
import { ignoreMissing } from '../../../util/files.ts';
import { runSystemTool } from '../../../util/processes.ts';
import type { SandboxSettings } from '../../../util/settings/settings.ts';
import type { SandboxLimit } from '../sandbox.ts';

export type Limits = SandboxSettings['limits'] & {
  /** The kernel's own ceiling, which holds a fork bomb between two looks. It counts threads. */
  threads: number;
};

export async function withThreadCeiling(limits: SandboxSettings['limits']): Promise<Limits> {
  const inherited = /^Max processes +\S+ +(\d+)/m.exec(await readFile('/proc/self/limits', 'utf8'))?.[1];
  return { ...limits, threads: Math.min(limits.processes * 4 + 256, Number(inherited ?? Infinity)) };
}

/** Takes one look at a sandbox's own /proc, which lists its processes and no others. */
export async function checkUsage(proc: string, limits: Limits): Promise<SandboxLimit | undefined> {
  const processes = (await readdir(proc)).filter((name) => /^\d+$/.test(name)).map((pid) => `${proc}/${pid}`);
  if (processes.length > limits.processes) return 'processes';

  let threads = 0;
  let residentKb = 0;
  for (const folder of processes) {
    const status = await readStatus(folder);
    threads += total(status, 'Threads');
    residentKb += total(status, RESIDENT);
  }
  if (threads >= limits.threads) return 'processes';
  if (residentKb * 1024 <= limits.memoryBytes) return undefined;
  return (await proportionalKb(processes)) * 1024 > limits.memoryBytes ? 'memory' : undefined;
}

/** Pages of mapped files are left out: the kernel can drop them at any time. */
const RESIDENT = 'RssAnon|RssShmem|VmSwap';

/** Slower, but counts once the pages that forked processes share. One that refuses is charged in full. */
async function proportionalKb(processes: string[]): Promise<number> {
  let sum = 0;
  for (const folder of processes) {
    const rollup = await readFile(`${folder}/smaps_rollup`, 'utf8').catch(() => '');
    sum += total(rollup, 'Pss_Anon|Pss_Shmem|SwapPss') || total(await readStatus(folder), RESIDENT);
  }
  return sum;
}

async function readStatus(folder: string): Promise<string> {
  return (await readFile(`${folder}/status`, 'utf8').catch(ignoreMissing)) ?? '';
}

function total(table: string, fields: string): number {
  const rows = table.matchAll(new RegExp(`^(?:${fields}):\\s+(\\d+)`, 'gm'));
  return [...rows].reduce((sum, [, value]) => sum + Number(value), 0);
}

/**
 * The kernel cuts a file off one byte past the limit, but tells only the writer, which may be any child.
 * So this looks for a new file of just that size.
 */
export async function checkFiles(
  folders: string[],
  startMarker: string,
  { fileBytes }: Limits,
): Promise<SandboxLimit | undefined> {
  const tests = ['-type', 'f', '-size', `${fileBytes + 1}c`, '-newer', startMarker];
  // find also fails over a folder that is locked or has just gone, having searched the rest.
  const found = await runSystemTool('find', ['-H', ...folders, ...tests, '-print', '-quit']).catch(
    (error: { stdout?: string }) => error.stdout,
  );
  return found ? 'file-size' : undefined;
}
