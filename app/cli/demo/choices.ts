import { openSandboxProvider } from '../../../lib/infra/sandbox/registry.ts';
import { SandboxUnavailable } from '../../../lib/infra/sandbox/unavailable.ts';
import { runnerProblem } from '../../../lib/task/runners/availability.ts';
import { RUNNER_NAMES, type RunnerName, specOf } from '../../../lib/util/settings/runner-names.ts';
import type { SandboxName } from '../../../lib/util/settings/sandbox-names.ts';
import type { Settings } from '../../../lib/util/settings/settings.ts';
import { UserError } from '../../../lib/util/user-error.ts';

/** What the demo can do on this machine, and the words that tell the user. */
export interface Choice<T> {
  value: T;
  note: string;
}

export async function chooseRunner(
  asked: RunnerName | undefined,
  settings: Settings,
): Promise<Choice<RunnerName>> {
  for (const runner of asked ? [asked] : RUNNER_NAMES.filter((name) => specOf(name).provider)) {
    const problem = await runnerProblem(runner, settings.agent, settings.searchPath);
    if (!problem) return { value: runner, note: `The runner is ${runner}.` };
    if (asked) throw new UserError(problem);
  }
  return {
    value: 'command',
    note: 'Neither claude nor codex is installed, so the runner is command: a shell line.',
  };
}

/** Only the demo may go on without a sandbox unasked, since its agent does just what the script says. */
export async function chooseSandbox({ sandbox, searchPath }: Settings): Promise<Choice<SandboxName>> {
  try {
    await openSandboxProvider(sandbox, searchPath);
    return { value: 'bwrap', note: 'The agent runs in a bubblewrap sandbox.' };
  } catch (error) {
    if (!(error instanceof SandboxUnavailable)) throw error;
    return {
      value: 'none',
      note: `No sandbox can run here, so the demo goes on without one.\n${error.message}`,
    };
  }
}
