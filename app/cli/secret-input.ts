import { createInterface } from 'node:readline';
import { MAX_SECRET_BYTES, TOO_LONG } from '../../lib/util/settings/setup-secret.ts';
import { UserError } from '../../lib/util/user-error.ts';

/** The lines of a paste follow each other sooner than this. */
const PASTE_MS = 200;

/** From a pipe or a file, or else typed where nobody sees it. */
export function readSecret(name: string): Promise<string> {
  return process.stdin.isTTY ? askHidden(`Value of ${name} (not shown): `) : readPiped(name);
}

/** An endless pipe is refused too. The margin is for line ends, which are no part of the value. */
async function readPiped(name: string): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > 2 * MAX_SECRET_BYTES) throw new UserError(`The value of ${name} ${TOO_LONG}.`);
  }
  return bytes.toString();
}

/** Takes every line of a paste, since the shell would run those that are left. */
function askHidden(question: string): Promise<string> {
  // With no output, nothing is echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  process.stderr.write(question);
  const lines: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  return new Promise((resolve, reject) => {
    process.stdin.on('data', () => timer?.refresh());
    terminal.on('line', (line) => {
      lines.push(line);
      timer ??= setTimeout(() => terminal.close(), PASTE_MS);
    });
    terminal.on('SIGINT', () => {
      reject(new UserError('Canceled. Nothing was stored.'));
      terminal.close();
    });
    terminal.on('close', () => {
      process.stderr.write('\n');
      resolve([...lines, terminal.line].join('\n'));
    });
  });
}
