import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreMissing } from '../../../util/files.ts';
import { killIfRunning } from '../../../util/processes.ts';

/** A sandbox's process 1. The kernel lets it end only after it has killed and reaped all the others. */
export interface InitProcess {
  pid: number;
  /** Resolves when the sandbox is empty. */
  kill(): Promise<void>;
}

/** `info` is what bwrap wrote to its `--info-fd`: nothing, if it could not make the namespaces. */
export async function findInitProcess(info: string): Promise<InitProcess | undefined> {
  const pid = Number(/"child-pid": *(\d+)/.exec(info)?.[1]);
  const started = pid ? await startTimeIfRunning(pid) : undefined;
  if (!started) return undefined;
  return {
    pid,
    async kill() {
      // The start time tells it from a later process with the same number.
      while ((await startTimeIfRunning(pid)) === started) {
        killIfRunning(pid);
        await sleep(2);
      }
    },
  };
}

async function startTimeIfRunning(pid: number): Promise<string | undefined> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(ignoreMissing);
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? [];
  return fields[0] === 'Z' ? undefined : fields[19];
}
