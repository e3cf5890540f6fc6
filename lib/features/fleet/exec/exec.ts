import { withEgress } from '../../../infra/proxy/egress.ts';
import type { CommandEnv, Sandbox } from '../../../infra/sandbox/sandbox.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import type { Settings } from '../../../util/settings/settings.ts';
import type { SessionEnding } from '../records/session-record.ts';
import type { Sessions } from '../records/sessions.ts';
import { EXEC_LIMITS, type ExecLimits, endingOf } from './limits.ts';
import { Terminal } from './terminal.ts';

export interface ExecParts {
  sessions: Sessions;
  settings: Settings;
  redactor: Redactor;
  limits?: ExecLimits;
}

/** A warm Sprite, as a command sees it. Its sandbox has its dependencies. */
export interface Shell extends CommandEnv {
  sandbox: Sandbox;
  allowedHosts: string[];
  /** Knows its repository's secrets too. */
  redactor?: Redactor;
  /** What it lacks. Each command's stderr starts with this. */
  notice?: string;
}

interface Exec {
  sessionId: string;
  command: string;
}

/**
 * Runs a session's command to its end, and closes the session. If the signal aborts, its reason is the
 * session's error. An error of Lathe's own is thrown, once the session is closed.
 */
export async function runExec(
  parts: ExecParts,
  exec: Exec,
  shell: Shell,
  signal: AbortSignal,
): Promise<SessionEnding> {
  const { sessions } = parts;
  let ending: SessionEnding = { error: "Lathe had a fault. The worker's log has the cause." };
  try {
    if (!shell.sandbox.isIsolated) ending = { error: 'Exec needs the sandbox, and this worker has none.' };
    else if (await sessions.start(exec.sessionId)) ending = await runRecorded(parts, exec, shell, signal);
    else ending = { error: 'The command was interrupted, and is not run a second time.' };
  } finally {
    await sessions.close(exec.sessionId, ending);
  }
  return (await sessions.find(exec.sessionId))?.ending ?? ending;
}

async function runRecorded(
  { sessions, settings, redactor: usual, limits = EXEC_LIMITS }: ExecParts,
  { sessionId, command }: Exec,
  { sandbox, allowedHosts, redactor = usual, notice, ...commandEnv }: Shell,
  signal: AbortSignal,
): Promise<SessionEnding> {
  const terminal = new Terminal({ sessions, redactor, limits }, sessionId);
  const stop = AbortSignal.any([signal, terminal.hungUp]);
  // The proxy's answer tells the command which host it was refused.
  const access = { allow: allowedHosts, onBlocked: (): void => {} };
  const { ending } = await terminal.connect((streams) => {
    if (notice) streams.onErrorBytes?.(Buffer.from(notice));
    return withEgress(settings.network, access, (relay) =>
      sandbox.run({
        ...streams,
        argv: ['/bin/sh', '-c', '--', command],
        ...commandEnv,
        relay,
        signal: stop,
        timeoutMs: limits.totalMs,
        maxOutputBytes: limits.outputBytes,
      }),
    );
  });
  return endingOf(ending, stop.reason, limits);
}
