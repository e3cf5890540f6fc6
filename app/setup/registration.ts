import { type Manifest, WEBHOOK_PATH } from '../../lib/infra/github/manifest.ts';
import type { Answers } from './answers.ts';

export const CALLBACK_PATH = '/setup/callback';
const LONGEST_APP_NAME = 34;

/** What the browser posts to GitHub, and where. */
export interface Registration {
  url: string;
  manifest: Manifest & { url: string; redirect_url: string; hook_attributes: { url: string } };
}

interface Trip {
  githubUrl: string;
  /** Where the browser sees Lathe, which may be a tunnel or localhost. */
  browserOrigin: string;
  state: string;
}

export function registrationFor(manifest: Manifest, answers: Answers, trip: Trip): Registration {
  const { owner, publicUrl, proxyUrl } = answers;
  const account = answers.isOrganisation ? `/organizations/${owner}` : '';
  // A reverse proxy may serve Lathe under a path, which an origin lacks.
  const home = publicUrl && new URL(publicUrl).origin === trip.browserOrigin ? publicUrl : trip.browserOrigin;
  return {
    url: `${trip.githubUrl}${account}/settings/apps/new?state=${trip.state}`,
    manifest: {
      ...manifest,
      // No two Apps on GitHub share a name.
      name: `${manifest.name} ${owner}`.slice(0, LONGEST_APP_NAME),
      url: publicUrl ?? `${trip.githubUrl}/${owner}`,
      redirect_url: home + CALLBACK_PATH,
      hook_attributes: { url: proxyUrl ?? publicUrl + WEBHOOK_PATH },
    },
  };
}
