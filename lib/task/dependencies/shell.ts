import { stripVTControlCharacters } from 'node:util';
import type { CommandResult } from '../../domain/outcome/commands.ts';
import type { CommandEnv, Sandbox, SandboxCommand, SandboxEnding } from '../../infra/sandbox/sandbox.ts';
import { Tail } from '../../infra/sandbox/tail.ts';
import type { OutputFilter } from './line-filter.ts';

const KEPT_BYTES = 32 * 1024;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const LAUNCHER = 'while IFS= read -r pair; do export "$(printf %b "$pair")"; done; exec /bin/sh -c "$1" 2>&1';

/** A sandbox, with what each of a repository's shell lines gets there. */
export type Shell = Pick<SandboxCommand, 'relay' | 'timeoutMs'> & {
  sandbox: Sandbox;
  /** That of the project in whose folder the line runs. */
  envFor(line: string): CommandEnv;
  signal: AbortSignal;
  /** More variables. They stay off the command line, which every user of the host can read. */
  credentials?: Record<string, string>;
  onLine?(line: string): void;
};

/** Up to the first that fails. The time limit is for them all. */
export async function runLines(shell: Shell, commands: string[]): Promise<CommandResult[]> {
  const deadline = Date.now() + shell.timeoutMs;
  const results: CommandResult[] = [];
  for (const command of commands) {
    const result = await runLine({ ...shell, timeoutMs: Math.max(0, deadline - Date.now()) }, command);
    results.push(result);
    if (result.failure) break;
  }
  return results;
}

export async function runLine(
  { sandbox, envFor, credentials = {}, onLine, ...shell }: Shell,
  command: string,
  filter?: OutputFilter,
): Promise<CommandResult> {
  onLine?.(command);
  const startedAt = Date.now();
  const tail = new Tail(KEPT_BYTES);
  const commandEnv = envFor(command);
  const { ending, stderr } = await sandbox.run({
    ...shell,
    ...commandEnv,
    argv: ['/bin/sh', '-c', LAUNCHER, 'sh', command],
    stdin: Object.entries(credentials)
      .map(([name, value]) => `${name}=${value.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}\n`)
      .join(''),
    // Nobody is there to answer a prompt, or to end a test runner's watch mode.
    env: { CI: 'true', ...commandEnv.env },
    maxOutputBytes: MAX_OUTPUT_BYTES,
    onBytes: (chunk) => tail.add(filter?.write(chunk) ?? chunk),
  });
  if (filter) tail.add(filter.end());
  // The line's own is part of its stdout. This is what the wrapper said, such as why a server did not start.
  tail.add(Buffer.from(stderr));
  shell.signal.throwIfAborted();
  const failure = failureOf(ending);
  return {
    command,
    ...(failure && { failure }),
    // NO_COLOR would spare this, but a project's tests of its own colours fail under it.
    output: stripVTControlCharacters(fromWholeLine(tail.bytes)),
    ms: Date.now() - startedAt,
  };
}

/** Half a line could be half a secret, which the redactor would not know. */
function fromWholeLine(tail: Buffer): string {
  const start = tail.length < KEPT_BYTES ? 0 : tail.subarray(0, KEPT_BYTES / 2).indexOf('\n') + 1;
  return tail.toString('utf8', start);
}

export function failureOf(ending: SandboxEnding): string | undefined {
  switch (ending.kind) {
    case 'exited':
      return ending.code === 0 ? undefined : `exited with code ${ending.code}`;
    case 'limit-hit':
      return `reached the ${ending.limit} limit`;
    case 'aborted':
      return 'was stopped';
  }
}
