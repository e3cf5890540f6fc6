import type { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { Identified } from './answers.ts';
import { hasStatus, NOT_FOUND, parseAnswer, UNPROCESSABLE, unless } from './errors.ts';
import type { RepositoryRef } from './github.ts';
import { createOctokit, type GitHubApi } from './octokit.ts';

/** The App's access to one repository. Every token is narrowed to that repository's id. */
export interface Installation {
  /** Runs `requests` once more with a new token after a 401, so it must make at most one write, last. */
  call<T>(requests: (octokit: Octokit) => Promise<T>): Promise<T>;
  permissions(): Promise<Permissions>;
  mintGitToken(access: 'read' | 'write'): Promise<string>;
}

type Permissions = Record<string, string>;

const Minted = z.object({ token: z.string() });
const Granted = z.object({ permissions: z.record(z.string(), z.string()) });
const Named = Identified.extend({ name: z.string(), owner: z.object({ login: z.string() }) });

export function openInstallation(api: GitHubApi, asApp: Octokit, ref: RepositoryRef): Installation {
  async function token(options: { refresh: boolean; permissions?: Permissions }): Promise<string> {
    return mint(asApp, { installationId: ref.installationId, repositoryIds: [ref.id], ...options });
  }

  async function permissions(): Promise<Permissions> {
    const answer = await asApp.rest.apps.getInstallation({ installation_id: ref.installationId });
    return parseAnswer(Granted, answer).permissions;
  }

  return {
    permissions,
    async call(requests) {
      const cached = await token({ refresh: false });
      try {
        return await requests(createOctokit(api, { auth: cached }));
      } catch (error) {
        if (!hasStatus(error, 401)) throw error;
        return requests(createOctokit(api, { auth: await token({ refresh: true }) }));
      }
    },
    async mintGitToken(access) {
      const wanted: Permissions = { contents: access };
      if (access === 'write' && (await permissions()).workflows === 'write') wanted.workflows = 'write';
      return token({ refresh: true, permissions: wanted });
    },
  };
}

export async function locate(
  api: GitHubApi,
  asApp: Octokit,
  repo: { owner: string; repo: string },
): Promise<RepositoryRef | undefined> {
  const installation = await unless([NOT_FOUND], asApp.rest.apps.getRepoInstallation(repo));
  if (!installation) return undefined;
  const installationId = parseAnswer(Identified, installation).id;
  const scope = { installationId, repositoryNames: [repo.repo], permissions: { metadata: 'read' } };
  // A repository's former name still leads to the installation, but buys no token.
  const auth = await unless([UNPROCESSABLE], mint(asApp, { ...scope, refresh: true }));
  if (!auth) return undefined;
  const { id, owner, name } = parseAnswer(Named, await createOctokit(api, { auth }).rest.repos.get(repo));
  return { id, owner: owner.login, name, installationId };
}

async function mint(asApp: Octokit, options: Record<string, unknown>): Promise<string> {
  const data = await asApp.auth({ type: 'installation', ...options });
  return parseAnswer(Minted, { status: 201, data }).token;
}
