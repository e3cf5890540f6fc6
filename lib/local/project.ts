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

/** What the user is told along the way. */
export interface Reporter {
  note(text: string): void;
  warn(text: string): void;
}

/** A repository in which `lathe init` has been run. */
export interface LocalProject {
  settings: LocalSettings;
  clone: Clone;
  control: Control;
  origin?: Origin;
  redactor: Redactor;
  reporter: Reporter;
}

export async function openProject(
  place: UserGit,
  settings: LocalSettings,
  reporter: Reporter,
): Promise<LocalProject> {
  const control = await Control.open(place);
  const { clone } = control;
  const origin = await Origin.of(clone, settings);
  const redactor = createRedactor([...secretsOf(settings), ...(origin?.token ? [origin.token] : [])]);
  return { settings, clone, control, origin, redactor, reporter };
}

export function isRemoteError(fault: unknown): boolean {
  return fault instanceof RemoteError || fault instanceof GitHubError;
}

/** False for a fault in Lathe itself. */
export function isForeseen(fault: unknown): fault is Error {
  const isSystemError = fault instanceof Error && 'syscall' in fault;
  return isSystemError || fault instanceof UserError || fault instanceof GitError || isRemoteError(fault);
}

/** For a step that the command can do without. */
export async function orWarn(reporter: Reporter, what: string, step: Promise<unknown>): Promise<boolean> {
  try {
    await step;
    return true;
  } catch (fault) {
    if (!isForeseen(fault)) throw fault;
    reporter.warn(`${what} ${fault.message}`);
    return false;
  }
}
