import type { Settings } from '../config/settings.ts';
import type { Mirrors } from '../fleet/mirrors.ts';
import type { GitHub } from '../github/github.ts';
import type { Reader } from '../reading/reader.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { Store } from '../store/store.ts';

/** Enough to read a subject, which the local commands do with no store and no App. */
export interface ReadingContext {
  github: Pick<GitHub, 'repository'>;
  reader: Reader;
  redactor: Redactor;
}

/** What every use case is given. */
export interface Context {
  store: Store;
  github: GitHub;
  settings: Settings;
  reader: Reader;
  redactor: Redactor;
  /** Only a worker has one. */
  site?: { mirrors: Mirrors };
  now(): Date;
}
