import { type AnyRunnerName, unattended } from '../../util/settings/runner-names.ts';
import type { AgentSettings } from '../../util/settings/settings.ts';
import { findCli } from './find-cli.ts';
import type { RunnerDeps } from './invocation.ts';
import { RUNNERS } from './registry.ts';

/** Why this runner cannot run here, in one sentence that says how to mend it. */
export async function runnerProblem(
  runner: AnyRunnerName,
  settings: AgentSettings,
  searchPath: string,
  { login, terminal }: Pick<RunnerDeps, 'login' | 'terminal'> = {},
): Promise<string | undefined> {
  const { cli, isInteractive } = RUNNERS[runner];
  const needs = `The \`${runner}\` runner needs`;
  if (isInteractive && !terminal) return `${needs} a terminal: use \`--runner ${unattended(runner)}\` here.`;
  if (!cli) return settings.command ? undefined : `${needs} a shell line: set LATHE_RUNNER_COMMAND.`;
  if (!(await findCli(cli.name, searchPath))) {
    return `${needs} \`${cli.name}\` on PATH: install it with \`npm install --global ${cli.npmPackage}\`.`;
  }
  if (settings[cli.provider].apiKey || login) return undefined;
  return `${needs} a model key: set LATHE_${cli.provider.toUpperCase()}_API_KEY.`;
}
