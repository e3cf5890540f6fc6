export const RUNNER_NAMES = ['claude-p-stream', 'claude-print', 'codex-exec', 'command'] as const;

export type RunnerName = (typeof RUNNER_NAMES)[number];
