export const RUNNER_NAMES = ['claude-p-stream', 'claude-print', 'codex-exec', 'command'] as const;

export type RunnerName = (typeof RUNNER_NAMES)[number];

/** `claude-tui` needs a person at a terminal, so only the local commands have it. */
export const LOCAL_RUNNER_NAMES = ['claude-tui', ...RUNNER_NAMES] as const;

export type AnyRunnerName = (typeof LOCAL_RUNNER_NAMES)[number];

/** The runner that does the same with nobody watching, and whose settings apply. */
export function unattended(runner: AnyRunnerName): RunnerName {
  return runner === 'claude-tui' ? 'claude-p-stream' : runner;
}

/** Runners of one CLI share its models and its conversations. */
export function cliOf(runner: AnyRunnerName): string {
  return runner.replace(/-.*/, '');
}

export const MODEL_NAME: RegExp = /^[a-zA-Z0-9][\w.:/@[\]-]{0,99}$/;
