import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import type { Release } from '../../util/folder-lock.ts';

/** Keeps one thing on disk for each sandbox, until the next takes its place or it is released. */
export class SandboxHolds {
  readonly #held = new Map<string, Release>();

  /** Gives the release of the one before, which the caller calls. */
  replace({ id }: Sandbox, next?: Release): Release {
    const earlier = this.#held.get(id);
    if (next) this.#held.set(id, next);
    else this.#held.delete(id);
    return async () => earlier?.();
  }

  release(sandbox: Sandbox): Promise<void> {
    return this.replace(sandbox)();
  }
}
