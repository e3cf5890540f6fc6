import type { SandboxEnding } from '../../../infra/sandbox/sandbox.ts';
import type { SessionEnding } from '../records/session-record.ts';

/** docs/operating/fleet.md states them. */
export const EXEC_LIMITS = {
  /** Until stdin is closed, if nobody has attached. */
  unattendedMs: 10_000,
  /** With no input and no output. */
  idleMs: 5 * 60_000,
  totalMs: 60 * 60_000,
  outputBytes: 2 * 1024 * 1024,
};
export type ExecLimits = typeof EXEC_LIMITS;

/** `stopReason` is that of the signal which the command ran under. */
export function endingOf(ending: SandboxEnding, stopReason: unknown, limits: ExecLimits): SessionEnding {
  if (ending.kind === 'exited') return { exitCode: ending.code };
  if (ending.kind === 'aborted')
    return { error: stopReason instanceof Error ? stopReason.message : String(stopReason) };
  if (ending.limit === 'time') return { error: stoppedAfter(minutes(limits.totalMs)) };
  if (ending.limit === 'output')
    return { error: stoppedAfter(`${limits.outputBytes / 2 ** 20} MiB of output`) };
  return { error: `The command reached the sandbox's ${ending.limit} limit.` };
}

export function idleReason({ idleMs }: ExecLimits): string {
  return stoppedAfter(`${minutes(idleMs)} with no input or output`);
}

function stoppedAfter(what: string): string {
  return `The command was stopped after ${what}.`;
}

function minutes(ms: number): string {
  return `${ms / 60_000} minutes`;
}
