import { GitError } from '../infra/git/git.ts';
import { RemoteError } from '../infra/git/remote.ts';
import type { UserGit } from '../infra/git/user-git.ts';
import { GitHubError } from '../infra/github/github.ts';
import { createRedactor, type Redactor } from '../util/redact/redactor.ts';
import type { LocalSettings } from '../util/settings/local-settings.ts';
import { secretsOf } from '../util/settings/settings.ts';
import { UserError } from '../util/user-error.ts';
import { Clone } from './clone/clone.ts';
import { Control } from './clone/control.ts';
import { Origin } from './clone/origin.ts';

/** What the user is told along the way. */
export interface Voice {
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
  voice: Voice;
}

export async function openProject(
  place: UserGit,
  settings: LocalSettings,
  voice: Voice,
): Promise<LocalProject> {
  const clone = await Clone.open(place);
  const control = await Control.open(clone);
  const origin = await Origin.of(clone, settings);
  const redactor = createRedactor([...secretsOf(settings), ...(origin?.token ? [origin.token] : [])]);
  return { settings, clone, control, origin, redactor, voice };
}

export function isRemoteFault(fault: unknown): boolean {
  return fault instanceof RemoteError || fault instanceof GitHubError;
}

/** False for a fault in Lathe itself. */
export function isForeseen(fault: unknown): fault is Error {
  const isSystemFault = fault instanceof Error && 'syscall' in fault;
  return isSystemFault || fault instanceof UserError || fault instanceof GitError || isRemoteFault(fault);
}

/** For a step that the command can do without. */
export async function orWarn(voice: Voice, what: string, step: Promise<unknown>): Promise<boolean> {
  try {
    await step;
    return true;
  } catch (fault) {
    if (!isForeseen(fault)) throw fault;
    voice.warn(`${what} ${fault.message}`);
    return false;
  }
}
