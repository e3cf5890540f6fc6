import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';
import type { HomePart } from '../archives.ts';
import type { CommitSetup } from '../commit-setup.ts';
import type { EarlierResult, Installation } from '../install.ts';

/** Finds a setup's result in the cache, or runs it again. */
type Repeat = (sandbox: Sandbox) => Promise<Installation>;

/** What one run's setups fetched with the credentials. A setup without them starts from that. */
export class PrivateDownloads {
  /** By commit. */
  readonly #setups = new Map<string, { fingerprint: string; repeat: Repeat }>();
  readonly #fallback?: (sandbox: Sandbox) => Promise<PrivateDownloads>;

  /** `fallback` is for a run in which no setup succeeded with the credentials. */
  constructor(fallback?: (sandbox: Sandbox) => Promise<PrivateDownloads>) {
    this.#fallback = fallback;
  }

  add({ commit, fingerprint }: CommitSetup, repeat: Repeat): void {
    this.#setups.set(commit, { fingerprint, repeat });
  }

  /** The latest first. The caller releases them. */
  async lease(wanted: CommitSetup, sandbox: Sandbox): Promise<EarlierResult[]> {
    if (this.#setups.size === 0) return (await this.#fallback?.(sandbox))?.lease(wanted, sandbox) ?? [];
    const results: EarlierResult[] = [];
    try {
      for (const { fingerprint, repeat } of [...this.#setups.values()].reverse()) {
        const installation = await repeat(sandbox);
        if (installation.status === 'failed') continue;
        // With other inputs, what was installed could stand in for a dependency that the change took away.
        const isFirstAlike =
          fingerprint === wanted.fingerprint && !results.some(({ parts }) => parts.includes('installed'));
        const parts: HomePart[] = isFirstAlike ? ['downloads', 'installed'] : ['downloads'];
        results.push({ lease: installation.lease, parts });
      }
      return results;
    } catch (error) {
      await releaseAll(results);
      throw error;
    }
  }
}

export async function releaseAll(results: EarlierResult[]): Promise<void> {
  for (const { lease } of results) await lease.release();
}
