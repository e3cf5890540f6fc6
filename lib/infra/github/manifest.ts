import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { z } from 'zod';
import { packagePath } from '../../util/package.ts';
import type { AppCredentials } from '../../util/settings/settings.ts';
import { parseAnswer } from './http/errors.ts';
import { createOctokit, type GitHubApi } from './http/octokit.ts';

export const WEBHOOK_PATH = '/api/github/webhooks';

const Manifest = z.looseObject({
  name: z.string(),
  default_permissions: z.record(z.string(), z.string()),
  default_events: z.array(z.string()),
});
export type Manifest = z.infer<typeof Manifest>;

export interface NewApp {
  name: string;
  htmlUrl: string;
  credentials: AppCredentials;
}

const Conversion = z.object({
  id: z.int(),
  name: z.string(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string(),
  webhook_secret: z.string(),
});

export async function readManifest(): Promise<Manifest> {
  return Manifest.parse(parse(await readFile(packagePath('app.yml'), 'utf8')));
}

/** Trades the code from GitHub's redirect for the App's secrets. GitHub gives them once. */
export async function convertManifest(api: GitHubApi, code: string): Promise<NewApp> {
  const app = parseAnswer(Conversion, await createOctokit(api).rest.apps.createFromManifest({ code }));
  return {
    name: app.name,
    htmlUrl: app.html_url,
    credentials: { id: app.id, privateKey: app.pem, webhookSecret: app.webhook_secret },
  };
}
