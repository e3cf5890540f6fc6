import pLimit from 'p-limit';
import { repositoryName } from '../../../domain/intent/intent.ts';
import { type GitHub, GitHubError } from '../../../infra/github/github.ts';
import { decrypted, type StoredSecret } from '../records/secrets.ts';

const REQUESTS_AT_ONCE = 8;

export interface SurveyedSecret {
  secret: StoredSecret;
  /** Its present name, or the last one that is known. */
  repository: string;
  state: 'in-use' | 'undecryptable' | 'transferred' | 'unreachable';
}

/** Why a secret is not in use, and what to do about it. */
export const TROUBLES: Record<Exclude<SurveyedSecret['state'], 'in-use'>, string> = {
  undecryptable:
    "It was encrypted under another key than this App's or LATHE_SECRETS_KEY, so setup fails there. Run `lathe secret rekey <file with that key>`, or set it again.",
  transferred: 'The repository has another owner now, who does not get it. Remove it, or set it again.',
  unreachable:
    'GitHub does not answer for the repository, which may be deleted or no longer have the App. A new one of that name does not get it.',
};

/** Says of each secret whether its repository's setup gets it. The lists are by repository. */
export async function survey(
  lists: StoredSecret[][],
  { github, keys }: { github: GitHub; keys: Buffer[] },
): Promise<SurveyedSecret[]> {
  const surveyed = await pLimit(REQUESTS_AT_ONCE).map(lists, async (secrets) => {
    const [latest] = secrets.toSorted((a, b) => b.setAt.localeCompare(a.setAt));
    const present = latest && (await github.repository(latest.repository).identify().catch(unlessOfGitHub));
    return secrets.map((secret) => ({
      secret,
      repository: repositoryName(present ?? secret.repository),
      state: stateOf(secret, present?.ownerId, keys),
    }));
  });
  return surveyed.flat().sort((a, b) => a.repository.localeCompare(b.repository));
}

function stateOf(secret: StoredSecret, ownerId: number | undefined, keys: Buffer[]): SurveyedSecret['state'] {
  if (decrypted(secret, keys) === undefined) return 'undecryptable';
  if (ownerId === undefined) return 'unreachable';
  return ownerId === secret.ownerId ? 'in-use' : 'transferred';
}

function unlessOfGitHub(error: unknown): undefined {
  if (error instanceof GitHubError) return undefined;
  throw error;
}
