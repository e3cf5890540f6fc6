import { INTERACTIVE_RUNNERS, type RunnerSpec, UNATTENDED_RUNNERS } from './runner-specs.ts';

/** A runner that the server can use. */
export type RunnerName = keyof typeof UNATTENDED_RUNNERS;
type InteractiveRunnerName = keyof typeof INTERACTIVE_RUNNERS;
export type AnyRunnerName = RunnerName | InteractiveRunnerName;

export const RUNNER_NAMES = Object.keys(UNATTENDED_RUNNERS) as RunnerName[];
export const LOCAL_RUNNER_NAMES = [...Object.keys(INTERACTIVE_RUNNERS), ...RUNNER_NAMES] as AnyRunnerName[];
export const DEFAULT_RUNNER: RunnerName = 'claude-p-stream';
/** The default of the local commands. */
export const TERMINAL_RUNNER: AnyRunnerName = 'claude-tui';

export function needsTerminal(runner: AnyRunnerName): runner is InteractiveRunnerName {
  return runner in INTERACTIVE_RUNNERS;
}

/** The runner that does the same with nobody watching, and whose settings apply. */
export function unattended(runner: AnyRunnerName): RunnerName {
  return needsTerminal(runner) ? INTERACTIVE_RUNNERS[runner].standIn : runner;
}

export function specOf(runner: AnyRunnerName): RunnerSpec {
  return UNATTENDED_RUNNERS[unattended(runner)];
}

/** At a terminal, the person types into the conversation instead. */
export function isSteerable(runner: AnyRunnerName): boolean {
  return !needsTerminal(runner) && specOf(runner).takesSteering === true;
}

export const MODEL_NAME: RegExp = /^[a-zA-Z0-9][\w.:/@[\]-]{0,99}$/;
