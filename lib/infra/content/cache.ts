import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../../util/digest.ts';
import { ignoreMissing } from '../../util/files.ts';
import type { GitDir } from '../git/git.ts';
import type { LfsObject } from './pointer.ts';
import { Unavailable } from './source.ts';

/** What was used this recently may be on its way into a sandbox. */
const IN_USE_MS = 30 * 60_000;

/** Submodules' commits and Git LFS objects. It lies in the mirror, and so goes with it. No sandbox sees it. */
export class ContentCache {
  readonly #folder: string;

  constructor(mirror: GitDir) {
    this.#folder = join(mirror.path, 'content');
  }

  /** The path of the file or folder, which counts as used. */
  async find(key: string): Promise<string | undefined> {
    const [path, now] = [this.#pathOf(key), new Date()];
    return utimes(path, now, now).then(() => path, ignoreMissing);
  }

  /** `write` makes a file or a folder, which no other caller sees before it is whole. */
  add(key: string, write: (path: string) => Promise<void>): Promise<string> {
    const path = this.#pathOf(key);
    return this.withScratch(async (scratch) => {
      await write(scratch);
      await rename(scratch, path).catch((error: NodeJS.ErrnoException) => {
        // Another run was quicker.
        if (error.code !== 'ENOTEMPTY' && error.code !== 'EEXIST') throw error;
      });
      return path;
    });
  }

  /** A file that `find` or `add` gave. */
  read(path: string): Promise<Buffer> {
    return readFile(path);
  }

  /** A path on the cache's own disk, for as long as `work` runs. */
  async withScratch<T>(work: (path: string) => Promise<T>): Promise<T> {
    const path = join(this.#folder, `scratch-${randomUUID()}`);
    await mkdir(this.#folder, { recursive: true });
    return work(path).finally(() => remove(path));
  }

  /** Evicts the least recently used, and what a crash left. */
  async trim(maxBytes: number): Promise<void> {
    const entries = [];
    for (const name of (await readdir(this.#folder).catch(ignoreMissing)) ?? []) {
      const path = join(this.#folder, name);
      const usedAt = (await stat(path).catch(ignoreMissing))?.mtimeMs ?? 0;
      entries.push({ path, usedAt, isScratch: name.startsWith('scratch-') });
    }
    let total = 0;
    for (const { path, usedAt, isScratch } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
      if (!isScratch) total += await bytesAt(path);
      if ((isScratch || total > maxBytes) && usedAt < Date.now() - IN_USE_MS) await remove(path);
    }
  }

  #pathOf(key: string): string {
    return join(this.#folder, sha256(key));
  }
}

/** Of a file, or of all that is in a folder. */
export async function bytesAt(path: string): Promise<number> {
  const found = await stat(path).catch(ignoreMissing);
  if (!found?.isDirectory()) return found?.size ?? 0;
  const names = (await readdir(path).catch(ignoreMissing)) ?? [];
  const sizes = await Promise.all(names.map((name) => bytesAt(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** Reads no further than the size that the pointer gives. */
export function writeChecked(
  path: string,
  { oid, size }: LfsObject,
  bytes: AsyncIterable<Uint8Array>,
): Promise<void> {
  async function* checked(): AsyncIterable<Uint8Array> {
    const hash = createHash('sha256');
    let read = 0;
    for await (const chunk of bytes) {
      read += chunk.length;
      if (read > size) break;
      hash.update(chunk);
      yield chunk;
    }
    if (read !== size || hash.digest('hex') !== oid) throw new Unavailable('damaged');
  }
  return writeFile(path, checked(), { flush: true });
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
