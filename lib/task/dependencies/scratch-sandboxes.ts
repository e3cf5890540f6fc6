import { join } from 'node:path';
import type { Sandbox, SandboxProvider } from '../../infra/sandbox/sandbox.ts';

/** Short-lived sandboxes. They are numbered, so that paths recur: without isolation, the cache depends on them. */
export class ScratchSandboxes {
  /** The folder for programs of Lathe's own that a command is given. */
  readonly tools: string;
  readonly kind: SandboxProvider['kind'];
  readonly isIsolated: boolean;
  readonly #folder: string;
  readonly #provider: SandboxProvider;
  readonly #taken = new Set<number>();

  constructor(folder: string, provider: SandboxProvider) {
    this.tools = join(folder, 'tools');
    this.kind = provider.kind;
    this.isIsolated = provider.isIsolated;
    this.#folder = folder;
    this.#provider = provider;
  }

  /** `work` creates the sandbox, which is disposed of afterwards. */
  async use<T>(work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    let number = 1;
    while (this.#taken.has(number)) number++;
    this.#taken.add(number);
    const sandbox = this.#provider.open(join(this.#folder, String(number)));
    try {
      // Whatever is there was left by a crash.
      await sandbox.dispose();
      return await work(sandbox);
    } finally {
      await sandbox.dispose().finally(() => this.#taken.delete(number));
    }
  }

  /** The same, with the paths of `other`, since installed programs know their own path. */
  useLike<T>(other: Sandbox, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    return other.withStandIn?.(work) ?? this.use(work);
  }
}
