import type { AgentEnding, AgentRequest } from './agent.ts';
import { failed, parseResult, plainResult } from './result.ts';
import type { Runner } from './runner.ts';

export const RESULT_FILE = '.lathe/result.json';
const MAX_RESULT_MB = 1;
const READ_TIMEOUT_MS = 60_000;
const ABSENT = 3;
const READ_RESULT = `[ -e "$1" ] || [ -L "$1" ] || exit ${ABSENT}; [ -f "$1" ] && [ ! -L "$1" ] && exec cat "$1"`;

export const command: Runner = {
  outputFile: 'stdout.txt',
  launch: ({ variables, mode, model, prompt }) => ({
    argv: ['sh', '-c', '--', variables.LATHE_RUNNER_COMMAND ?? ''],
    env: { LATHE_MODE: mode, ...(model ? { LATHE_MODEL: model } : {}) },
    stdin: prompt,
  }),
};

/** The file is read inside the sandbox, since the command could have made it a link to a file of the host's. */
export async function commandResult(
  { sandbox, mode, signal }: AgentRequest,
  summary: string,
): Promise<AgentEnding> {
  const { ending, stdout } = await sandbox.run({
    argv: ['sh', '-c', READ_RESULT, 'sh', RESULT_FILE],
    timeoutMs: READ_TIMEOUT_MS,
    maxOutputBytes: MAX_RESULT_MB * 1024 * 1024,
    signal,
  });
  if (ending.kind === 'aborted') return ending;
  if (ending.kind === 'limit-hit') {
    return ending.limit === 'output' ? failed(`${RESULT_FILE} is larger than ${MAX_RESULT_MB} MB.`) : ending;
  }
  if (ending.code === ABSENT) return plainResult(summary);
  if (ending.code !== 0) return failed(`${RESULT_FILE} is not a regular file that can be read.`);
  try {
    // TextDecoder drops a byte order mark.
    return parseResult(mode, JSON.parse(new TextDecoder().decode(stdout)), RESULT_FILE);
  } catch (error) {
    return failed(`${RESULT_FILE} is not JSON (${error})`);
  }
}
