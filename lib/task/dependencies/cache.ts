import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { parseJsonObject } from '../../util/json.ts';

/** Written last, so a folder without it was cut short. Its time of change is the time of last use. */
const LABEL_FILE = 'label.json';

const Contents = z.object({
  places: z.array(z.enum(['workspace', 'home'])),
  /** Gitignore patterns of the build artifacts that the archives hold. */
  leftovers: z.array(z.string()),
  /** Those that the setup reached. */
  hosts: z.array(z.string()),
});
export type Contents = z.infer<typeof Contents>;

const Label = z.object({ key: z.string(), bytes: z.number(), contents: Contents });

interface Entry extends z.infer<typeof Label> {
  folder: string;
  usedAt: number;
  leases: number;
}

/** A hold on a cache entry, which stays on disk until it is released. */
export interface CacheLease extends Contents {
  folder: string;
  release(): Promise<void>;
  /** For one that turned out to be damaged. */
  discard(): void;
}

/** The results of setups, on one worker's disk. */
export class Cache {
  readonly #folder: string;
  readonly #maxBytes: number;
  #loading?: Promise<Set<Entry>>;

  constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
  }

  async acquire(key: string): Promise<CacheLease | undefined> {
    const entry = [...(await this.#entries())].find((each) => each.key === key);
    if (!entry) return undefined;
    const lease = this.#lease(entry);
    const now = new Date();
    try {
      await utimes(join(entry.folder, LABEL_FILE), now, now);
      if ((await archiveBytes(entry.folder)) === entry.bytes) return lease;
    } catch {
      // The operator is free to empty the cache.
    }
    lease.discard();
    await lease.release();
    return undefined;
  }

  /** `fill` writes the archives into a new folder. */
  async add(key: string, fill: (folder: string) => Promise<Contents>): Promise<CacheLease> {
    const entries = await this.#entries();
    const folder = join(this.#folder, randomUUID());
    await mkdir(folder, { recursive: true });
    try {
      const contents = await fill(folder);
      const label = { key, contents, bytes: await archiveBytes(folder) };
      await writeFile(join(folder, LABEL_FILE), JSON.stringify(label));
      const entry = { ...label, folder, usedAt: 0, leases: 0 };
      entries.add(entry);
      return this.#lease(entry);
    } catch (error) {
      await remove(folder);
      throw error;
    }
  }

  #lease(entry: Entry): CacheLease {
    entry.leases++;
    entry.usedAt = Date.now();
    let isHeld = true;
    return {
      ...entry.contents,
      folder: entry.folder,
      discard: () => Object.assign(entry, { key: '', bytes: Infinity }),
      release: async () => {
        if (isHeld) entry.leases--;
        isHeld = false;
        await this.trim(this.#maxBytes);
      },
    };
  }

  /** Evicts the least recently used, but none that is leased. */
  async trim(maxBytes: number): Promise<void> {
    const entries = await this.#entries();
    const newestFirst = [...entries].toSorted((a, b) => b.usedAt - a.usedAt);
    const evicted: Entry[] = [];
    let total = 0;
    for (const entry of newestFirst) {
      // One that could never fit pushes no other out.
      const isTooLarge = entry.bytes > maxBytes;
      if (!isTooLarge) total += entry.bytes;
      if ((isTooLarge || total > maxBytes) && entry.leases === 0) evicted.push(entry);
    }
    for (const entry of evicted) entries.delete(entry);
    for (const { folder } of evicted) await remove(folder);
  }

  #entries(): Promise<Set<Entry>> {
    this.#loading ??= load(this.#folder).catch((error: unknown) => {
      this.#loading = undefined;
      throw error;
    });
    return this.#loading;
  }
}

async function load(cache: string): Promise<Set<Entry>> {
  await mkdir(cache, { recursive: true });
  const entries = new Set<Entry>();
  for (const name of await readdir(cache)) {
    const folder = join(cache, name);
    const path = join(folder, LABEL_FILE);
    const label = Label.safeParse(parseJsonObject(await readFile(path, 'utf8').catch(() => ''))).data;
    if (label) entries.add({ ...label, folder, usedAt: (await stat(path)).mtimeMs, leases: 0 });
    else await remove(folder);
  }
  return entries;
}

/** An entry takes a block of the disk even when it holds no archive. */
async function archiveBytes(folder: string): Promise<number> {
  const names = (await readdir(folder)).filter((name) => name !== LABEL_FILE);
  const files = await Promise.all(names.map((name) => stat(join(folder, name))));
  return files.reduce((sum, { size }) => sum + size, 4096);
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true });
}
