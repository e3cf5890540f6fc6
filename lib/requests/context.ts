import type { Mirrors } from '../features/fleet/worker/mirrors.ts';
import type { GitHub } from '../infra/github/github.ts';
import type { Reader } from '../infra/markdown-reader/reader.ts';
import type { Redactor } from '../util/redact/redactor.ts';
import type { Settings } from '../util/settings/settings.ts';
import type { Store } from './store.ts';

/** Enough to read a subject, which the local commands do with no store and no App. */
export interface ReadingContext {
  github: Pick<GitHub, 'repository'>;
  reader: Reader;
  redactor: Redactor;
}

/** What every use case is given. */
export interface Context extends ReadingContext {
  store: Store;
  github: GitHub;
  settings: Settings;
  /** Only a worker has one. */
  resources?: { mirrors: Mirrors };
  now(): Date;
}
