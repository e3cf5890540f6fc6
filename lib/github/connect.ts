import { z } from 'zod';
import { parseAnswer } from './errors.ts';
import type { GitHub, RepositoryRef } from './github.ts';
import { openInstallation } from './installation.ts';
import { type AppConnection, createAppOctokit } from './octokit.ts';
import { repositoryClient } from './repository.ts';

const App = z.object({ slug: z.string() });
const BotUser = z.object({ id: z.int(), login: z.string() });
type BotUser = z.infer<typeof BotUser>;

/** Makes no request until it is used. Keep one for the process, since it caches tokens. */
export function connectGitHub(connection: AppConnection): GitHub {
  const asApp = createAppOctokit(connection);
  let knownBot: BotUser | undefined;

  async function botUser(ref: RepositoryRef): Promise<BotUser> {
    if (knownBot) return knownBot;
    const { slug } = parseAnswer(App, await asApp.rest.apps.getAuthenticated());
    knownBot = await openInstallation(connection, asApp, ref).call(async ({ rest }) =>
      parseAnswer(BotUser, await rest.users.getByUsername({ username: `${slug}[bot]` })),
    );
    return knownBot;
  }

  return {
    repository: (ref) =>
      repositoryClient(ref, openInstallation(connection, asApp, ref), {
        appId: connection.app.id,
        botUserId: async () => (await botUser(ref)).id,
      }),

    async committer(ref) {
      const { id, login } = await botUser(ref);
      const host = new URL(connection.apiUrl).hostname.replace(/^api\./, '');
      return { name: login, email: `${id}+${login}@users.noreply.${host}` };
    },
  };
}
