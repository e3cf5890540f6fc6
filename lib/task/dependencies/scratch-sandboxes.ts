import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { Box, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { ignoreMissing } from '../../util/files.ts';

/** Places for fresh boxes. They are numbered, so that paths recur: without a sandbox, the cache depends on them. */
export class ScratchSandboxes {
  /** For programs of Lathe's own that a box is given. */
  readonly tools: string;
  readonly #folder: string;
  readonly #sandbox: Sandbox;
  readonly #taken = new Set<number>();

  constructor(folder: string, sandbox: Sandbox) {
    this.tools = join(folder, 'tools');
    this.#folder = folder;
    this.#sandbox = sandbox;
  }

  /** The box's own folders do not exist yet, and are removed afterwards. */
  async use<T>(objects: string, work: (box: Box) => Promise<T>): Promise<T> {
    let number = 1;
    while (this.#taken.has(number)) number++;
    this.#taken.add(number);
    const folder = join(this.#folder, String(number));
    try {
      // Whatever is there was left by a crash.
      await this.#sandbox.remove(folder);
      await mkdir(folder, { recursive: true });
      return await work({ workspace: join(folder, 'workspace'), home: join(folder, 'home'), objects });
    } finally {
      await this.#sandbox.remove(folder).finally(() => this.#taken.delete(number));
    }
  }

  /**
   * The same, for a box that a command sees at the paths of `other`, since installed programs know their own path.
   * Without a sandbox, that takes moving `other` out of the way.
   */
  async useLike<T>(other: Box, work: (box: Box) => Promise<T>): Promise<T> {
    if (this.#sandbox.kind !== 'none') return this.use(other.objects, work);
    const folders = [other.workspace, other.home];
    for (const folder of folders) await rename(folder, `${folder}.aside`).catch(ignoreMissing);
    try {
      return await work(other);
    } finally {
      for (const folder of folders) {
        await this.#sandbox.remove(folder);
        await rename(`${folder}.aside`, folder).catch(ignoreMissing);
      }
    }
  }
}
