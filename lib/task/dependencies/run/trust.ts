import { randomUUID } from 'node:crypto';
import { treeOf } from '../../../infra/git/objects.ts';
import type { Codebase } from '../codebase.ts';
import type { Access } from '../credentials.ts';
import { entrustedCommits } from './entrusted.ts';

/** How far one run trusts each commit: whether its setup gets the credentials, and who else may use the result. */
export class Trust {
  readonly hasCredentials: boolean;
  readonly #codebase: Codebase;
  readonly #runId = randomUUID();
  #entrusting?: Promise<string[]>;

  constructor(codebase: Codebase, hasCredentials: boolean) {
    this.#codebase = codebase;
    this.hasCredentials = hasCredentials;
  }

  /** From the default branch to the head. Any other commit holds the work of this run's agent. */
  async approved(): Promise<string[]> {
    const { trunkSha, headSha } = this.#codebase;
    return [...new Set([...(trunkSha ? [trunkSha] : []), ...(await this.#entrusted()), headSha])];
  }

  async accessOf(commit: string): Promise<Access> {
    if (!this.hasCredentials) return 'none';
    return (await this.#entrusted()).includes(commit) ? 'given' : 'withheld';
  }

  /**
   * What two setups must have in common to share a result. The default branch's is for all, a head's for its subject,
   * a fork's for this run, and an agent's for its very tree, since any file of that may have shaped it.
   */
  async sharingOf(commit: string): Promise<string[]> {
    const { trunkSha, subject, isFork, mirror } = this.#codebase;
    if (commit === trunkSha) return [];
    const isApproved = (await this.approved()).includes(commit);
    return [subject, isFork ? this.#runId : '', isApproved ? '' : await treeOf(mirror, commit)];
  }

  #entrusted(): Promise<string[]> {
    this.#entrusting ??= this.hasCredentials ? entrustedCommits(this.#codebase) : Promise.resolve([]);
    return this.#entrusting;
  }
}
