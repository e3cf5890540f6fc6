import type { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { hasStatus, parseAnswer } from './errors.ts';
import type { RepositoryRef } from './github.ts';
import { createOctokit, type GitHubApi } from './octokit.ts';

/** The App's access to one repository. Every token is narrowed to that repository's id. */
export interface Installation {
  /** Runs `requests` once more with a new token after a 401, so it must make at most one write, last. */
  call<T>(requests: (octokit: Octokit) => Promise<T>): Promise<T>;
  mintGitToken(access: 'read' | 'write'): Promise<string>;
}

const Minted = z.object({ token: z.string() });

export function openInstallation(api: GitHubApi, asApp: Octokit, ref: RepositoryRef): Installation {
  async function token(options: { refresh: boolean; permissions?: { contents: string } }): Promise<string> {
    const scope = { installationId: ref.installationId, repositoryIds: [ref.id] };
    const data = await asApp.auth({ type: 'installation', ...scope, ...options });
    return parseAnswer(Minted, { status: 201, data }).token;
  }

  return {
    async call(requests) {
      const cached = await token({ refresh: false });
      try {
        return await requests(createOctokit(api, { auth: cached }));
      } catch (error) {
        if (!hasStatus(error, 401)) throw error;
        return requests(createOctokit(api, { auth: await token({ refresh: true }) }));
      }
    },
    mintGitToken: (access) => token({ refresh: true, permissions: { contents: access } }),
  };
}
