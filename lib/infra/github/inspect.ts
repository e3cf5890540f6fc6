import { z } from 'zod';
import { NOT_FOUND, parseAnswer, parseEach, unless } from './http/errors.ts';
import { type AppConnection, createAppOctokit } from './http/octokit.ts';

const Grants = z.object({ permissions: z.record(z.string(), z.string()), events: z.array(z.string()) });
/** An enterprise has a slug where others have a login. */
const Account = z.object({
  login: z.string().optional(),
  slug: z.string().optional(),
  type: z.string().optional(),
});
const App = Grants.extend({
  name: z.string(),
  slug: z.string(),
  html_url: z.string(),
  owner: Account.nullable(),
});
const Installation = Grants.extend({
  account: Account.nullable(),
  html_url: z.string(),
  suspended_at: z.string().nullish(),
});
const Hook = z.object({ url: z.string().optional(), content_type: z.string().optional() });

export type Grants = z.infer<typeof Grants>;
export type AppFacts = z.infer<typeof App>;
export type InstallationFacts = z.infer<typeof Installation>;
export type Hook = z.infer<typeof Hook>;

/** What GitHub knows of the App itself. Only reads. */
export interface AppInspector {
  app(): Promise<AppFacts>;
  installations(): Promise<InstallationFacts[]>;
  /** Empty when the webhook is switched off. */
  hook(): Promise<Hook>;
}

export function inspectApp(connection: AppConnection): AppInspector {
  const { rest, paginate } = createAppOctokit(connection);
  return {
    app: async () => parseAnswer(App, await rest.apps.getAuthenticated()),
    installations: () => paginate(rest.apps.listInstallations, { per_page: 100 }, parseEach(Installation)),
    async hook() {
      const answer = await unless([NOT_FOUND], rest.apps.getWebhookConfigForApp());
      return answer ? parseAnswer(Hook, answer) : {};
    },
  };
}
