import { execFileSync } from 'node:child_process';
import { PassThrough, Writable } from 'node:stream';
import { Command } from 'commander';
import { addLocalCommands } from '../../../app/cli/local/commands.ts';

const NAMES = (() => {
  const lathe = new Command();
  addLocalCommands(lathe, {});
  return lathe.commands.map((command) => command.name());
})();

/** `harness upgrade` is a command of the App's. */
export function isOneLocalCommand(line) {
  const [program, name] = line.split(' ');
  return program === 'lathe' && NAMES.includes(name) && !/[;|&<>`\n]|\$\(|harness upgrade/.test(line);
}

/** Runs such a line in this process, with these variables and no others, and no terminal. */
export async function runInProcess(line, { cwd, env }) {
  const printed = { stdout: '', stderr: '', all: '' };
  const streamTo = (name) =>
    new Writable({
      write(chunk, _, done) {
        printed[name] += chunk;
        printed.all += chunk;
        done();
      },
    });
  const exit = new Error('The command exits');
  const host = {
    ...{ stdin: new PassThrough().end(), stdout: streamTo('stdout'), stderr: streamTo('stderr') },
    env: Object.fromEntries(Object.entries(env).filter(([, value]) => value !== undefined)),
    cwd: () => cwd,
    chdir: () => {},
    exit(code) {
      host.exitCode = code;
      throw exit;
    },
  };
  const lathe = new Command('lathe').configureOutput({
    writeOut: (text) => host.stdout.write(text),
    writeErr: (text) => host.stderr.write(text),
  });
  addLocalCommands(lathe, host);
  await lathe.parseAsync(wordsOf(line, { cwd, env }).slice(1), { from: 'user' }).catch((error) => {
    if (error !== exit) throw error;
  });
  const texts = Object.entries(printed).map(([name, text]) => [name, text.replace(/\n$/, '')]);
  return { exitCode: host.exitCode, ...Object.fromEntries(texts) };
}

/** As a shell splits and expands them. */
function wordsOf(line, options) {
  return execFileSync('/bin/sh', ['-c', `printf '%s\\0' ${line}`], options)
    .toString()
    .split('\0')
    .slice(0, -1);
}
