import type { Settings } from '../config/settings.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { Equipment } from '../runners/agent.ts';
import type { Box, Sandbox } from '../sandbox/sandbox.ts';
import type { Sessions } from '../store/sessions.ts';

export interface ExecParts {
  sessions: Sessions;
  sandbox: Sandbox;
  settings: Settings;
  redactor: Redactor;
}

/** A warm Sprite, as a command sees it. Its box is handed over, and has its dependencies. */
export interface Shell extends Pick<Equipment, 'env' | 'pathFirst'> {
  box: Box;
  allowedHosts: string[];
}

export type ExecEnding = { exitCode: number } | { error: string };

/** Runs a session's command to its end, and closes the session. */
export async function runExec(
  { sandbox }: ExecParts,
  { command }: { sessionId: string; command: string },
  { box, env, pathFirst }: Shell,
  signal: AbortSignal,
): Promise<ExecEnding> {
  const { ending } = await sandbox.run({
    box,
    argv: ['sh', '-c', '--', command],
    env,
    pathFirst,
    signal,
    timeoutMs: 60_000,
    maxOutputBytes: 1e6,
  });
  return ending.kind === 'exited' ? { exitCode: ending.code } : { error: ending.kind };
}
