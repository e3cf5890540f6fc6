import { Refusal } from '../domain/intent/refusal.ts';
import { RemoteError } from '../infra/git/remote.ts';
import { GitHubError } from '../infra/github/github.ts';

/** What a caller of the API is told of an error. Undefined for an internal one. */
export function refusalOf(error: unknown): Refusal | undefined {
  if (error instanceof GitHubError || error instanceof RemoteError)
    return new Refusal('UPSTREAM_API_ERROR', error.message);
  return error instanceof Refusal ? error : undefined;
}
