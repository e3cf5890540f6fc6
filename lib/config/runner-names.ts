export const RUNNER_NAMES = ['claude-p-stream', 'claude-print', 'codex-exec', 'command'] as const;

export type RunnerName = (typeof RUNNER_NAMES)[number];

/** Runners of one CLI share its models and its conversations. */
export function cliOf(runner: RunnerName): string {
  return runner.replace(/-.*/, '');
}

export const MODEL_NAME: RegExp = /^[a-zA-Z0-9][\w.:/@[\]-]{0,99}$/;
