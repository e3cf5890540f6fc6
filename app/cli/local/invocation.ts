import type { UserGit } from '../../../lib/infra/git/user-git.ts';
import { isForeseen } from '../../../lib/local/project.ts';
import type { LocalSettings } from '../../../lib/util/settings/local-settings.ts';
import { UserError } from '../../../lib/util/user-error.ts';
import { loadLocalSettings } from '../environment.ts';
import { EXIT, type ExitCode, UsageError } from './exit.ts';
import { Screen } from './screen.ts';

/** What every local command starts from. */
export interface Invocation {
  place: UserGit;
  screen: Screen;
  settings(options?: { sandbox: boolean }): Promise<LocalSettings>;
}

/** Runs a local command. A fault that the user can mend becomes one line. */
export async function visit(work: (at: Invocation) => Promise<ExitCode>): Promise<ExitCode> {
  const { env } = process;
  const cwd = workingFolder();
  const screen = new Screen(cwd);
  try {
    return await work({
      place: { cwd, env },
      screen,
      settings: ({ sandbox } = { sandbox: true }) =>
        loadLocalSettings(sandbox ? env : { ...env, LATHE_SANDBOX: 'none' }),
    });
  } catch (fault) {
    screen.rest();
    if (!isForeseen(fault)) throw fault;
    screen.fail(fault.message);
    return fault instanceof UsageError ? EXIT.usage : EXIT.failed;
  }
}

function workingFolder(): string {
  const { npm_lifecycle_event: script, INIT_CWD } = process.env;
  try {
    // `npm run` goes to Lathe's own folder first, which is not the one that is meant.
    return script === 'lathe' && INIT_CWD ? INIT_CWD : process.cwd();
  } catch {
    throw new UserError('This folder has been deleted. Go to your repository again.');
  }
}
