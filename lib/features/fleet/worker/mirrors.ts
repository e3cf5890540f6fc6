import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import { hintsAtDamage } from '../../../infra/git/damage.ts';
import { Mirror } from '../../../infra/git/mirror.ts';
import type { Remote } from '../../../infra/git/remote.ts';
import { Archiver } from '../../../task/archive/archiver.ts';
import { ignoreMissing } from '../../../util/files.ts';

export interface Cached {
  mirror: Mirror;
  archiver: Archiver;
}

interface Place {
  /** For opening and deleting. */
  oneAtATime: LimitFunction;
  users: number;
  cached?: Cached;
  isSuspect?: boolean;
}

/** A worker's one mirror of each repository. */
export class Mirrors {
  readonly #folder: string;
  readonly #searchPath: string;
  readonly #places = new Map<number, Place>();

  constructor(folder: string, searchPath: string) {
    this.#folder = folder;
    this.#searchPath = searchPath;
  }

  pathOf(repositoryId: number): string {
    return join(this.#folder, `${repositoryId}.git`);
  }

  /** One that has vanished from the disk, or is damaged, is made anew. */
  of(repositoryId: number, remote: Remote): Promise<Cached> {
    const place = this.#placeOf(repositoryId);
    const dir = { path: this.pathOf(repositoryId), searchPath: this.#searchPath };
    const anew = async (): Promise<Mirror> => {
      await rm(dir.path, { recursive: true, force: true });
      return Mirror.open(dir, remote);
    };
    return place.oneAtATime(async () => {
      const { cached, isSuspect } = place;
      place.isSuspect = false;
      const isLost = cached && (!existsSync(dir.path) || (isSuspect && (await cached.mirror.isDamaged())));
      if (!place.cached || isLost) {
        place.cached = undefined;
        const mirror = await (isLost ? anew() : Mirror.open(dir, remote).catch(anew));
        place.cached = { mirror, archiver: new Archiver(mirror) };
      }
      place.cached.mirror.remote = remote;
      // Each job looks at the disk afresh, and so finds damage before it starts an agent.
      place.cached.mirror.forgetWhatExists();
      return place.cached;
    });
  }

  /** After an error in work on a mirror: has it examined before its next use, if it could be the cause. */
  suspect(repositoryId: number, error: unknown): void {
    if (hintsAtDamage(error)) this.#placeOf(repositoryId).isSuspect = true;
  }

  /** Keeps a mirror from being dropped during work that has no Sprite. */
  async keeping<T>(repositoryId: number, work: () => Promise<T>): Promise<T> {
    const place = this.#placeOf(repositoryId);
    place.users++;
    try {
      return await work();
    } catch (error) {
      this.suspect(repositoryId, error);
      throw error;
    } finally {
      place.users--;
    }
  }

  drop(repositoryId: number): Promise<void> {
    const place = this.#placeOf(repositoryId);
    return place.oneAtATime(async () => {
      if (place.users > 0) return;
      place.cached = undefined;
      await rm(this.pathOf(repositoryId), { recursive: true, force: true });
    });
  }

  /** Their repositories' ids, those from before a restart included. */
  async onDisk(): Promise<number[]> {
    const names = (await readdir(this.#folder).catch(ignoreMissing)) ?? [];
    return names.filter((name) => /^\d+\.git$/.test(name)).map((name) => Number.parseInt(name, 10));
  }

  async tidy(): Promise<void> {
    for (const id of await this.onDisk())
      await this.keeping(id, async () => this.#placeOf(id).cached?.mirror.tidy());
  }

  #placeOf(repositoryId: number): Place {
    const place = this.#places.get(repositoryId) ?? { oneAtATime: pLimit(1), users: 0 };
    this.#places.set(repositoryId, place);
    return place;
  }
}
