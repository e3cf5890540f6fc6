import { join } from 'node:path';
import { Archiver } from '../control-branch/archiver.ts';
import { Mirror } from '../git/mirror.ts';
import type { Remote } from '../git/remote.ts';

export interface Cached {
  mirror: Mirror;
  archiver: Archiver;
}

/** A worker's one mirror of each repository. */
export class Mirrors {
  readonly #folder: string;
  readonly #searchPath: string;
  readonly #opened = new Map<number, Promise<Cached>>();

  constructor(folder: string, searchPath: string) {
    this.#folder = folder;
    this.#searchPath = searchPath;
  }

  async of(repositoryId: number, remote: Remote): Promise<Cached> {
    const opening = this.#opened.get(repositoryId) ?? this.#open(repositoryId, remote);
    this.#opened.set(repositoryId, opening);
    try {
      const cached = await opening;
      cached.mirror.remote = remote;
      return cached;
    } catch (error) {
      this.#opened.delete(repositoryId);
      throw error;
    }
  }

  async tidy(): Promise<void> {
    for (const opening of this.#opened.values()) await (await opening).mirror.tidy();
  }

  async #open(repositoryId: number, remote: Remote): Promise<Cached> {
    const dir = { path: join(this.#folder, `${repositoryId}.git`), searchPath: this.#searchPath };
    const mirror = await Mirror.open(dir, remote);
    return { mirror, archiver: new Archiver(mirror) };
  }
}
