import type { RunnerName } from '../config/runner-names.ts';
import type { AgentSettings } from '../config/settings.ts';
import { findCli } from './find-cli.ts';
import { RUNNERS } from './registry.ts';

/** Why this runner cannot run here, in one sentence that says how to mend it. */
export async function runnerProblem(
  runner: RunnerName,
  settings: AgentSettings,
  searchPath: string,
): Promise<string | undefined> {
  const { cli } = RUNNERS[runner];
  const needs = `The \`${runner}\` runner needs`;
  if (!cli) return settings.command ? undefined : `${needs} a shell line: set LATHE_RUNNER_COMMAND.`;
  if (!(await findCli(cli.name, searchPath))) {
    return `${needs} \`${cli.name}\` on PATH: install it with \`npm install --global ${cli.npmPackage}\`.`;
  }
  if (settings[cli.provider].apiKey) return undefined;
  return `${needs} a model key: set LATHE_${cli.provider.toUpperCase()}_API_KEY.`;
}
