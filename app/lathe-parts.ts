import type { Logger } from 'pino';
import type { Settings } from '../lib/util/settings/settings.ts';
import type { Lifetime } from './lifetime.ts';

/** What the server and the worker of one Lathe share. */
export interface LatheParts {
  /** Replaced once the setup page has saved an App. */
  settings: Settings;
  reloadSettings(): Promise<Settings>;
  /** Where `.env` is, and where a relative PRIVATE_KEY_PATH starts. */
  cwd: string;
  nodeEnv?: string;
  now(): Date;
  log: Logger;
  /** For the few lines that are meant for a person, and not for the log. */
  print(line: string): void;
  lifetime: Lifetime;
}

/** Where this machine reaches a server. */
export interface Addresses {
  origin: string;
  webhookUrl: string;
}
