import { isDeepStrictEqual } from 'node:util';
import { refsFile } from '../../infra/sandbox/git-dir.ts';
import type { Files, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { hideArtifacts, matchingNoFileOf } from './build-artifacts.ts';
import type { Checkout } from './snapshot.ts';

/** A sandbox in which one agent at a time works, each on a fresh checkout. */
export class Workspace {
  readonly sandbox: Sandbox;
  #checkout?: Checkout;
  #isUntouched = false;

  constructor(sandbox: Sandbox) {
    this.sandbox = sandbox;
  }

  /** Runs no code of the repository's, and does nothing if that checkout is already there. */
  async checkOut(checkout: Checkout): Promise<void> {
    if (this.#isUntouched && this.#checkout && isSame(this.#checkout, checkout)) return;
    await this.clear();
    await this.sandbox.create(checkout);
    this.#checkout = checkout;
    this.#isUntouched = true;
  }

  /** Readies a checkout for use, with the task's own files in `.lathe/`. `artifacts` are gitignore patterns. */
  async start(checkout: Checkout, taskFiles: Files, artifacts: string[] = []): Promise<void> {
    await this.checkOut(checkout);
    this.#isUntouched = false;
    const files = Object.entries(taskFiles).map(([name, content]) => [`.lathe/${name}`, content]);
    // A checkout that was made ahead has no tags yet.
    await this.sandbox.writeFiles('workspace', {
      ...Object.fromEntries(files),
      ...refsFile('.git', checkout),
    });
    const { mirror, commit, history } = checkout;
    await hideArtifacts(this.sandbox, await matchingNoFileOf(mirror, commit, artifacts), history);
  }

  clear(): Promise<void> {
    this.#checkout = undefined;
    return this.sandbox.dispose();
  }

  /** Leaves the files for a person to look at, if the sandbox can, and deletes the rest. */
  leave(): Promise<void> {
    return this.sandbox.leaveCheckout?.(this.#checkout) ?? this.clear();
  }
}

function isSame(one: Checkout, other: Checkout): boolean {
  const parts = ['branch', 'commit', 'base', 'trunk', 'withUntracked', 'history'] as const;
  return one.mirror === other.mirror && parts.every((part) => isDeepStrictEqual(one[part], other[part]));
}
