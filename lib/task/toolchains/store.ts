import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ignoreMissing, isFolder, removeFolder } from '../../util/files.ts';
import { claim, type Release, STALE_SECONDS } from '../../util/folder-lock.ts';
import { parseJsonObject } from '../../util/json.ts';
import { runSystemTool } from '../../util/processes.ts';

/** Written last and deleted first, so an entry without it is not whole. Its time of change is the time of last use. */
const LABEL_FILE = 'label.json';
const POLL_MS = 100;

const Label = z.object({
  version: z.string(),
  bytes: z.number(),
  /** The requests for which this version was chosen, each with the time of that. */
  chosenFor: z.record(z.string(), z.number()),
});
type Label = z.infer<typeof Label>;

/** An installed program. It stays on disk until it is released. */
export interface Installed {
  prefix: string;
  version: string;
  release: Release;
}

/** The programs that were installed on this machine. Any number of processes may share its folder. */
export class ToolchainStore {
  readonly #folder: string;
  readonly #maxBytes: number;

  constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
  }

  /** What was last chosen for a request. Never what merely fits it, which another repository could have picked. */
  async find(request: string, signal: AbortSignal): Promise<(Installed & { chosenAt: number }) | undefined> {
    const entries = (await this.#entries()).flatMap(({ key, label }) => {
      const chosenAt = label?.chosenFor[request];
      return chosenAt ? { key, chosenAt } : [];
    });
    const [latest] = entries.toSorted((a, b) => b.chosenAt - a.chosenAt);
    if (!latest) return undefined;
    return this.#locked(latest.key, signal, async () => {
      const label = await this.#labelOf(latest.key);
      return label && { ...(await this.#lease(latest.key, label)), chosenAt: latest.chosenAt };
    });
  }

  /** Unless the store has `key`, `install` puts the program at the path that it is given. */
  async add(
    { key, version, request }: Record<'key' | 'version' | 'request', string>,
    signal: AbortSignal,
    install: (prefix: string) => Promise<void>,
  ): Promise<Installed> {
    const folder = join(this.#folder, key);
    const installed = await this.#locked(key, signal, async () => {
      let label = await this.#labelOf(key);
      if (!label) {
        await this.#remove(key);
        await mkdir(folder, { mode: 0o700 });
        await install(prefixIn(folder));
        const bytes = 1024 * Number.parseInt(await runSystemTool('du', ['-sk', folder]), 10);
        label = { version, bytes, chosenFor: {} };
      }
      label.chosenFor[request] = Date.now();
      await writeFile(join(folder, 'draft'), JSON.stringify(label));
      await rename(join(folder, 'draft'), join(folder, LABEL_FILE));
      return this.#lease(key, label);
    });
    await this.trim();
    return installed;
  }

  /** Evicts the least recently used, and what a crash cut short, but nothing that any process is using. */
  async trim(maxBytes = this.#maxBytes): Promise<void> {
    let total = 0;
    for (const { key, label } of (await this.#entries()).toSorted((a, b) => b.usedAt - a.usedAt)) {
      total += label?.bytes ?? 0;
      if (label && total <= maxBytes) continue;
      const unlock = await claim(this.#lockOf(key), () => {});
      try {
        if (unlock && !(await this.#isLeased(key))) await this.#remove(key);
      } finally {
        await unlock?.();
      }
    }
  }

  async #entries(): Promise<{ key: string; label?: Label; usedAt: number }[]> {
    const names = (await readdir(this.#folder).catch(ignoreMissing)) ?? [];
    const keys = names.filter((name) => /-[\da-f]{16}$/.test(name));
    return Promise.all(
      keys.map(async (key) => ({
        key,
        label: await this.#labelOf(key),
        usedAt: (await stat(join(this.#folder, key, LABEL_FILE)).catch(ignoreMissing))?.mtimeMs ?? 0,
      })),
    );
  }

  /** The operator is free to delete any of it. */
  async #labelOf(key: string): Promise<Label | undefined> {
    const folder = join(this.#folder, key);
    const text = await readFile(join(folder, LABEL_FILE), 'utf8').catch(ignoreMissing);
    return text && (await isFolder(prefixIn(folder)))
      ? Label.safeParse(parseJsonObject(text)).data
      : undefined;
  }

  /** A lease is a lock of its own, which lapses if its process dies. */
  async #lease(key: string, { version }: Label): Promise<Installed> {
    const folder = join(this.#folder, key);
    await utimes(join(folder, LABEL_FILE), new Date(), new Date());
    const unlock = await claim(join(folder, 'leases', randomUUID()), () => {});
    const release = async (): Promise<void> => unlock?.().catch(() => undefined);
    return { prefix: prefixIn(folder), version, release };
  }

  async #isLeased(key: string): Promise<boolean> {
    const folder = join(this.#folder, key, 'leases');
    const names = (await readdir(folder).catch(ignoreMissing)) ?? [];
    const leases = await Promise.all(names.map((name) => stat(join(folder, name)).catch(ignoreMissing)));
    return leases.some((lease) => lease && Date.now() - lease.mtimeMs < STALE_SECONDS * 1000);
  }

  async #remove(key: string): Promise<void> {
    await rm(join(this.#folder, key, LABEL_FILE), { force: true });
    await removeFolder(join(this.#folder, key));
  }

  async #locked<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      const unlock = await claim(this.#lockOf(key), () => {});
      if (unlock) return work().finally(() => unlock().catch(() => undefined));
      await sleep(POLL_MS);
    }
  }

  #lockOf(key: string): string {
    return join(this.#folder, 'locks', key);
  }
}

function prefixIn(folder: string): string {
  return join(folder, 'prefix');
}
