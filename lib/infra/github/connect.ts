import { z } from 'zod';
import type { GitHub, RepositoryRef } from './github.ts';
import { CoolDown } from './http/cool-down.ts';
import { parseAnswer } from './http/errors.ts';
import { type AppConnection, createAppOctokit } from './http/octokit.ts';
import { type AppSession, locate, openInstallation } from './installation.ts';
import { findUser, identityOf, type User } from './people.ts';
import { repositoryClient } from './repository.ts';

const App = z.object({ slug: z.string() });

/** Makes no request until it is used. Keep one for the process, since it caches tokens. */
export function connectGitHub(connection: AppConnection): GitHub {
  const { app, ...api } = connection;
  const asApp = createAppOctokit(connection);
  const session: AppSession = { api, asApp, coolDown: new CoolDown(), successors: new Map() };
  let knownBot: User | undefined;

  async function botUser(ref: RepositoryRef): Promise<User> {
    if (knownBot) return knownBot;
    const { slug } = parseAnswer(App, await asApp.rest.apps.getAuthenticated());
    knownBot = await findUser(openInstallation(session, ref).call, `${slug}[bot]`);
    return knownBot;
  }

  return {
    repository: (ref) =>
      repositoryClient(openInstallation(session, ref), {
        api,
        ref,
        appId: app.id,
        botUserId: async () => (await botUser(ref)).id,
        appSlug: async () => (await botUser(ref)).login.replace('[bot]', ''),
      }),
    locate: (owner, name) => locate(api, asApp, { owner, repo: name }),
    async committer(ref) {
      const bot = await botUser(ref);
      return { ...identityOf(bot, api), name: bot.login };
    },
  };
}
