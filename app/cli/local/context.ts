import { cleanupOf } from '../../../lib/local/clone/policy.ts';
import { agentSetting } from '../../../lib/local/create/agent-choice.ts';
import type { CliContext } from '../../../lib/local/ports/ports.ts';
import { openLocalResources } from '../../../lib/local/ports/resources.ts';
import { openProject } from '../../../lib/local/project.ts';
import { runSegment } from '../../../lib/local/runs/run-segment.ts';
import { type SavedRun, SavedRuns } from '../../../lib/local/runs/saved-runs.ts';
import { loginFor } from '../../../lib/task/runners/invocation.ts';
import type { AnyRunnerName } from '../../../lib/util/settings/runner-names.ts';
import { UserError } from '../../../lib/util/user-error.ts';
import { cancelOnSignal } from '../signals.ts';
import { askToContinue } from './decisions.ts';
import { EXIT, type ExitCode } from './exit.ts';
import type { Invocation } from './invocation.ts';
import { narrate } from './narration.ts';
import { exitCodeOf, printResult } from './result.ts';
import type { Screen } from './screen.ts';

export interface SandboxFlag {
  sandbox: boolean;
}

/** Gives a command the project, a sandbox and a folder of its own. `interruptible` lets Ctrl-C abort its signal. */
export async function withCliContext(
  { place, screen, settings, chdir }: Invocation,
  flag: SandboxFlag,
  work: (cli: CliContext, interruptible: <T>(step: () => Promise<T>) => Promise<T>) => Promise<ExitCode>,
): Promise<ExitCode> {
  const project = await openProject(place, await settings(flag), screen);
  // The command may have been typed in the very workspace that it is about to replace.
  chdir(project.clone.root);
  const cancel = new AbortController();
  const resources = await openLocalResources(project, ({ message }) => {
    screen.warn(`Another lathe command has taken over, so this one stops. ${message}`);
    cancel.abort();
  });
  const cli = {
    ...{ project, resources, runs: new SavedRuns(project.clone), signal: cancel.signal },
    agent: agentSetting(project.settings, screen.hasTerminal),
    ...narrate(screen, project.redactor),
  };
  try {
    return await work(cli, (step) => {
      // Before and between segments there is nothing to keep, and a signal ends the process.
      const release = cancelOnSignal(cancel, () =>
        screen.note('Stopping, and archiving the work so far. Ctrl-C again leaves at once.'),
      );
      return step().finally(release);
    });
  } finally {
    await resources.close();
  }
}

/** Runs the segment that `first` gives, and each further segment that the person at the terminal asks for. */
export function runInteractively(
  at: Invocation,
  flag: SandboxFlag,
  first: (cli: CliContext) => Promise<SavedRun | undefined>,
): Promise<ExitCode> {
  const { screen } = at;
  return withCliContext(at, flag, async (cli, interruptible) => {
    const { project, signal } = cli;
    const cleanup = await cleanupOf(project.clone, project.settings);
    let run = await first(cli);
    if (run) await acceptNoSandbox(cli, run, screen);
    while (run) {
      const segment = run;
      const ended = await interruptible(() => runSegment(cli, segment, cleanup));
      printResult(screen, project, ended);
      run =
        screen.hasTerminal && !signal.aborted ? await askToContinue(screen, project, ended.run) : undefined;
      if (!run) return exitCodeOf(screen, ended.run, ended.report);
    }
    return EXIT.waiting;
  });
}

export function warnOfNoSandbox(
  { resources, agent }: CliContext,
  runner: AnyRunnerName,
  screen: Screen,
): void {
  if (resources.sandboxes.isIsolated) return;
  const unmetered = loginFor(runner, agent)
    ? ' With your own login, Lathe sees no cost and holds no budget.'
    : '';
  screen.warn(
    'There is no sandbox. The agent, and the setup and tests of the repository, run as you: they can read your ' +
      `files and credentials, change your checkout, and reach any host. No memory or process limit holds.${unmetered}`,
  );
}

async function acceptNoSandbox(cli: CliContext, { task }: SavedRun, screen: Screen): Promise<void> {
  warnOfNoSandbox(cli, task.runner, screen);
  if (cli.resources.sandboxes.isIsolated || !task.source.isFork) return;
  const risk = 'This pull request comes from a fork, and its code would run as you.';
  if (!(screen.hasTerminal && (await screen.confirm(`${risk} Go on?`))))
    throw new UserError(`${risk} Use the sandbox, or confirm on a terminal.`);
}
