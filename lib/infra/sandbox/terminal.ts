import { execFileSync } from 'node:child_process';
import { SYSTEM_PATH } from '../../util/processes.ts';

/** A command has a session of its own, so the kernel tells it neither of a new size nor of `fg`. */
const PASSED_ON = ['SIGWINCH', 'SIGCONT'] as const;
export type TerminalSignal = (typeof PASSED_ON)[number];

/** Shows the cursor, and ends colours, bracketed paste, held-back drawing, reports of focus, mouse and theme, and extended keys. */
const PLAIN_MODES =
  '\x1b[?25h\x1b[0m\x1b[?2004l\x1b[?1004l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2026l\x1b[?2031l\x1b[<u\x1b[>4m';
/** This also puts the cursor back, so it would overwrite what a command printed after leaving by itself. */
const MAIN_SCREEN = '\x1b[?1049l';

/** Lets a command have this process's terminal, and takes it back as it was, even from one that was killed. */
export function lendTerminal(passOn: (signal: TerminalSignal) => void): (wasKilled: boolean) => void {
  const before = stty('-g');
  for (const signal of PASSED_ON) process.on(signal, passOn);
  return (wasKilled) => {
    for (const signal of PASSED_ON) process.off(signal, passOn);
    if (!before) return;
    stty(before);
    process.stdout.write(PLAIN_MODES + (wasKilled ? MAIN_SCREEN : ''));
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
