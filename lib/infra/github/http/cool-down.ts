import { GitHubError } from '../github.ts';

/** Keeps this process quiet towards an installation for as long as GitHub has asked: it bans those who go on. */
export class CoolDown {
  readonly #limits = new Map<number, { until: number; refusal: GitHubError }>();

  async guard<T>(installationId: number, requests: () => Promise<T>): Promise<T> {
    const limit = this.#limits.get(installationId);
    const retryAfterMs = limit ? limit.until - Date.now() : 0;
    if (limit && retryAfterMs > 0)
      throw new GitHubError(limit.refusal.message, { status: limit.refusal.status, retryAfterMs });
    try {
      return await requests();
    } catch (error) {
      if (
        error instanceof GitHubError &&
        error.retryAfterMs &&
        (error.status === 403 || error.status === 429)
      )
        this.#limits.set(installationId, { until: Date.now() + error.retryAfterMs, refusal: error });
      throw error;
    }
  }
}
