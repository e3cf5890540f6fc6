import { EventEmitter, once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

const BRIDGE = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';

export const CTRL_C = '\x03';
export const CTRL_D = '\x04';

/** A shell line on a real pseudo-terminal, with a person at it. */
export function openTerminal(line, { cwd, env }) {
  const child = execa('python3', ['-c', BRIDGE, 'sh', '-c', `stty rows 50 cols 200; trap : INT; ${line}`], {
    ...{ cwd, env: { TERM: 'xterm-256color', ...env }, extendEnv: false, buffer: false, reject: false },
  });
  const news = new EventEmitter();
  let raw = '';
  let seenUpTo = 0;
  let hasExited = false;
  child.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text;
    news.emit('news');
  });
  const exitCode = child.then(({ exitCode }) => {
    hasExited = true;
    news.emit('news');
    return exitCode;
  });
  const text = () => stripVTControlCharacters(raw).replaceAll('\r\n', '\n');
  onTestFinished(({ task }) => {
    if (task.result?.state === 'fail') console.log(text().slice(-4000));
    child.kill();
  });
  return {
    exitCode,
    text,
    raw: () => raw,
    type: (keys) => void child.stdin.write(keys),
    async answers(wanted, keys) {
      await this.sees(wanted);
      this.type(keys);
    },
    /** Waits for it to appear, after what was last waited for. */
    async sees(wanted) {
      for (; !text().includes(wanted, seenUpTo); await once(news, 'news'))
        if (hasExited) throw new Error(`The terminal never showed "${wanted}":\n${text()}`);
      seenUpTo = text().indexOf(wanted, seenUpTo) + wanted.length;
    },
  };
}

/** As soon as the answer is on the screen, which may be before Claude Code has run its hooks. */
export async function leaveClaude(terminal) {
  await terminal.answers('FINISHED', '/exit');
  await terminal.answers('Exit', '\r');
  return terminal.exitCode;
}
