import type { Policy } from '../../domain/policy/policy.ts';
import { chooseAgent } from '../../requests/create/decide-request.ts';
import type { Task } from '../../task/pipeline/task.ts';
import { runnerProblem } from '../../task/runners/availability.ts';
import type { RunnerDeps } from '../../task/runners/invocation.ts';
import type { LocalSettings } from '../../util/settings/local-settings.ts';
import {
  type AnyRunnerName,
  needsTerminal,
  TERMINAL_RUNNER,
  unattended,
} from '../../util/settings/runner-names.ts';
import { UserError } from '../../util/user-error.ts';
import { unlessDeclined } from './declined.ts';

/** A person at the terminal sets the pace, so the policy's time limit does not bind the session. */
const INTERACTIVE_MS = 24 * 3_600_000;

export interface AgentFlags {
  runner?: AnyRunnerName;
  model?: string;
  budgetUsd?: number;
}

export function agentSetting(settings: LocalSettings, hasTerminal: boolean): RunnerDeps {
  return {
    settings: settings.agent,
    searchPath: settings.searchPath,
    terminal: hasTerminal ? settings.terminalVariables : undefined,
    login: settings.sandbox.kind === 'none' ? settings.loginVariables : undefined,
  };
}

export function chooseRunner(
  mode: Task['mode'],
  { runner }: AgentFlags,
  { local }: LocalSettings,
  hasTerminal: boolean,
): AnyRunnerName {
  const chosen =
    runner ?? (mode === 'harness' ? local.LATHE_HARNESS_RUNNER : undefined) ?? local.LATHE_AGENT_RUNNER;
  return chosen ?? (hasTerminal ? TERMINAL_RUNNER : unattended(TERMINAL_RUNNER));
}

export async function requireRunner(runner: AnyRunnerName, setting: RunnerDeps): Promise<void> {
  const problemWith = (login: RunnerDeps['login']): Promise<string | undefined> =>
    runnerProblem(runner, setting.settings, setting.searchPath, { ...setting, login });
  const problem = await problemWith(setting.login);
  if (!problem) return;
  const wouldLoginDo = !(await problemWith({}));
  throw new UserError(wouldLoginDo ? `${problem} Or use your own login, with --no-sandbox.` : problem);
}

export function modelAndLimits(
  runner: AnyRunnerName,
  flags: AgentFlags,
  policy: Policy,
  settings: LocalSettings,
): Pick<Task, 'model' | 'limits'> {
  const { model, limits } = unlessDeclined(chooseAgent(runner, flags, policy, settings));
  // On the user's own machine, their variable is the limit, and not only a ceiling.
  const seconds = settings.agent.timeoutSeconds[unattended(runner)];
  const usualMs = needsTerminal(runner) ? INTERACTIVE_MS : limits.timeoutMs;
  return { model, limits: { ...limits, timeoutMs: seconds ? seconds * 1000 : usualMs } };
}
