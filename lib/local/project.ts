import { GitError } from '../infra/git/git.ts';
import { RemoteError } from '../infra/git/remote.ts';
import type { UserGit } from '../infra/git/user-git.ts';
import { GitHubError } from '../infra/github/github.ts';
import { createRedactor, type Redactor } from '../util/redact/redactor.ts';
import type { LocalSettings } from '../util/settings/local-settings.ts';
import { secretsOf } from '../util/settings/settings.ts';
import { UserError } from '../util/user-error.ts';
import type { Clone } from './clone/clone.ts';
import { Control } from './clone/control.ts';
import { Origin } from './clone/origin.ts';

/** Prints notes and warnings for the user while a command works. */
export interface Reporter {
  note(text: string): void;
  warn(text: string): void;
}

/** Any repository of the user's. */
export interface LocalRepository {
  settings: LocalSettings;
  clone: Clone;
  origin?: Origin;
  redactor: Redactor;
  reporter: Reporter;
}

/** One in which `lathe init` has been run. */
export interface LocalProject extends LocalRepository {
  control: Control;
}

export async function openProject(
  place: UserGit,
  settings: LocalSettings,
  reporter: Reporter,
): Promise<LocalProject> {
  const control = await Control.open(place);
  return { ...(await openRepository(control.clone, settings, reporter)), control };
}

export async function openRepository(
  clone: Clone,
  settings: LocalSettings,
  reporter: Reporter,
): Promise<LocalRepository> {
  const origin = await Origin.of(clone, settings);
  const redactor = createRedactor([...secretsOf(settings), ...(origin?.token ? [origin.token] : [])]);
  return { settings, clone, origin, redactor, reporter };
}

export function isRemoteError(error: unknown): boolean {
  return error instanceof RemoteError || error instanceof GitHubError;
}

/** False for a bug in Lathe itself. */
export function isExpected(error: unknown): error is Error {
  const isSystemError = error instanceof Error && 'syscall' in error;
  return isSystemError || error instanceof UserError || error instanceof GitError || isRemoteError(error);
}

/** For a step that the command can do without. */
export async function orWarn(reporter: Reporter, what: string, step: Promise<unknown>): Promise<boolean> {
  try {
    await step;
    return true;
  } catch (error) {
    if (!isExpected(error)) throw error;
    reporter.warn(`${what} ${error.message}`);
    return false;
  }
}
