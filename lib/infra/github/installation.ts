import type { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { GitHubError, type RepositoryClient, type RepositoryRef } from './github.ts';
import { Identified, Named } from './http/answers.ts';
import type { CoolDown } from './http/cool-down.ts';
import { hasStatus, NOT_FOUND, parseAnswer, UNPROCESSABLE, unless } from './http/errors.ts';
import { createOctokit, type GitHubApi } from './http/octokit.ts';

/** The App's access to one repository. Every token is narrowed to that repository's id. */
export interface Installation {
  /** Runs `requests` once more with a new token after a 401, so it must make at most one write, last. */
  call<T>(requests: (octokit: Octokit) => Promise<T>): Promise<T>;
  permissions(): Promise<Permissions>;
  mintGitToken(access: 'read' | 'write'): Promise<string>;
  identify: RepositoryClient['identify'];
}

type Permissions = Record<string, string>;

const NOT_AMONG_ITS_REPOSITORIES = /not accessible to the parent installation/;
const ONLY_METADATA = { metadata: 'read' } as const;

const Minted = z.object({ token: z.string() });
const MintedForOne = z.object({ repositories: z.tuple([Named]) });
const Granted = z.object({ permissions: z.record(z.string(), z.string()) });

/** What a process keeps for all its repositories. */
export interface AppSession {
  api: GitHubApi;
  asApp: Octokit;
  coolDown: CoolDown;
  /** By a repository's id: its installation, where that is no longer the one in its Intents. */
  successors: Map<number, number>;
}

export function openInstallation(session: AppSession, ref: RepositoryRef): Installation {
  const { api, asApp, coolDown, successors } = session;
  const presentId = (): number => successors.get(ref.id) ?? ref.installationId;

  /** An App that was removed and installed again has a new id there. */
  async function onInstallation<T>(request: (installationId: number) => Promise<T>): Promise<T> {
    const tried = presentId();
    const attempt = (id: number): Promise<T | undefined> =>
      unless([NOT_FOUND], unless([UNPROCESSABLE], request(id), NOT_AMONG_ITS_REPOSITORIES));
    const first = await attempt(tried);
    if (first !== undefined) return first;
    const found = await installationOf(asApp, { owner: ref.owner, repo: ref.name });
    const second = found === undefined || found === tried ? undefined : await attempt(found);
    // With no status, so that no caller takes it for a file or a branch that is not there.
    if (found === undefined || second === undefined)
      throw new GitHubError(`The App is no longer installed on ${ref.owner}/${ref.name}.`, {});
    successors.set(ref.id, found);
    return second;
  }

  function token(options: { refresh: boolean; permissions?: Permissions }): Promise<string> {
    return onInstallation((installationId) =>
      mint(asApp, { installationId, repositoryIds: [ref.id], ...options }),
    );
  }

  async function permissions(): Promise<Permissions> {
    const answer = await onInstallation((id) => asApp.rest.apps.getInstallation({ installation_id: id }));
    return parseAnswer(Granted, answer).permissions;
  }

  /** No documented route takes a repository's id, but a new token comes with the repositories that it is for. */
  async function identify(): ReturnType<Installation['identify']> {
    const scope = { repository_ids: [ref.id], permissions: ONLY_METADATA };
    const answer = await onInstallation((id) =>
      asApp.rest.apps.createInstallationAccessToken({ installation_id: id, ...scope }),
    );
    const [{ name, owner }] = parseAnswer(MintedForOne, answer).repositories;
    return { ...ref, name, owner: owner.login, ownerId: owner.id };
  }

  return {
    identify: () => coolDown.guard(presentId(), identify),
    permissions: () => coolDown.guard(presentId(), permissions),
    call: (requests) =>
      coolDown.guard(presentId(), async () => {
        const cached = await token({ refresh: false });
        try {
          return await requests(createOctokit(api, { auth: cached }));
        } catch (error) {
          if (!hasStatus(error, 401)) throw error;
          return requests(createOctokit(api, { auth: await token({ refresh: true }) }));
        }
      }),
    mintGitToken: (access) =>
      coolDown.guard(presentId(), async () => {
        const wanted: Permissions = { contents: access };
        if (access === 'write' && (await permissions()).workflows === 'write') wanted.workflows = 'write';
        return token({ refresh: true, permissions: wanted });
      }),
  };
}

export async function locate(
  api: GitHubApi,
  asApp: Octokit,
  repo: { owner: string; repo: string },
): Promise<RepositoryRef | undefined> {
  const installationId = await installationOf(asApp, repo);
  if (installationId === undefined) return undefined;
  const scope = { installationId, permissions: ONLY_METADATA, refresh: true };
  // GitHub may refuse to narrow a token to a name in other capitals, which its paths do take.
  const narrowed = await unless([UNPROCESSABLE], mint(asApp, { ...scope, repositoryNames: [repo.repo] }));
  const octokit = createOctokit(api, { auth: narrowed ?? (await mint(asApp, scope)) });
  const answer = await unless([NOT_FOUND], octokit.rest.repos.get(repo));
  if (!answer) return undefined;
  const { id, owner, name } = parseAnswer(Named, answer);
  // A repository's former name leads to it too.
  if (name.toLowerCase() !== repo.repo.toLowerCase()) return undefined;
  return { id, owner: owner.login, name, installationId };
}

async function installationOf(
  asApp: Octokit,
  repo: { owner: string; repo: string },
): Promise<number | undefined> {
  const answer = await unless([NOT_FOUND], asApp.rest.apps.getRepoInstallation(repo));
  return answer && parseAnswer(Identified, answer).id;
}

async function mint(asApp: Octokit, options: Record<string, unknown>): Promise<string> {
  const data = await asApp.auth({ type: 'installation', ...options });
  return parseAnswer(Minted, { status: 201, data }).token;
}
