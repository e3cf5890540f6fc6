import { execFileSync } from 'node:child_process';
import { SYSTEM_PATH } from './system.ts';

/** A command has a session of its own, so the kernel tells it neither of a new size nor of `fg`. */
const PASSED_ON = ['SIGWINCH', 'SIGCONT'] as const;
export type TerminalSignal = (typeof PASSED_ON)[number];

/** Shows the cursor, and ends colours, bracketed paste, focus and mouse reports, and extended keys. */
const PLAIN_MODES = '\x1b[?25h\x1b[0m\x1b[?2004l\x1b[?1004l\x1b[?1000l\x1b[?1006l\x1b[<u\x1b[>4m';

/** Lets a command have this process's terminal, and takes it back as it was, even from one that was killed. */
export function lendTerminal(passOn: (signal: TerminalSignal) => void): () => void {
  const before = stty('-g');
  for (const signal of PASSED_ON) process.on(signal, passOn);
  return () => {
    for (const signal of PASSED_ON) process.off(signal, passOn);
    if (!before) return;
    stty(before);
    process.stdout.write(PLAIN_MODES);
  };
}

/** Gives nothing once the terminal has been closed. */
function stty(argument: string): string | undefined {
  try {
    const env = { PATH: SYSTEM_PATH };
    return execFileSync('stty', [argument], { env, stdio: ['inherit', 'pipe', 'ignore'] })
      .toString()
      .trim();
  } catch {
    return undefined;
  }
}
