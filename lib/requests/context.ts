import type { Settings } from '../config/settings.ts';
import type { GitHub } from '../github/github.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { Store } from '../store/store.ts';

/** What every use case is given. */
export interface Context {
  store: Store;
  github: GitHub;
  settings: Settings;
  redactor: Redactor;
  now(): Date;
}
