import { GitHubError } from '../github.ts';

/** Sends no request for an installation while it is rate limited: GitHub bans clients that keep trying. */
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
