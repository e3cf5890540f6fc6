import { join } from 'node:path';
import { CHECKOUT_MARK } from '../../infra/sandbox/git-dir.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { RUBY_HOOK } from './ruby-hook.ts';

/** In HOME, so that it is no part of the tree that is checked. */
const FOLDER = '.lathe-tests';
const MAX_REPORT_BYTES = 32 * 1024 * 1024;
const DEADLINE_MS = 60_000;

/** Node loads this before any program of the checks', since a runner may be called from deep in their scripts. */
const PRELOAD = String.raw`
const [, program = '', ...given] = process.argv;
const report = __dirname + '/' + process.pid + '.json';
const [, runner] = /[\\/](jest|vitest)(?:\.m?js)?$/.exec(program) || [];

// These two name their tests only when asked on the command line.
if (runner && !given.some((word) => /^(--output-?file|--json$|--version$|bench$|list$)/i.test(word))) {
  const reporters = given.some((word) => word.startsWith('--reporter')) ? [] : ['--reporter=default'];
  const words = runner === 'jest' ? ['--json', '--outputFile=' + report] : [...reporters, '--reporter=json', '--outputFile.json=' + report];
  process.argv.splice(2, 0, ...words);
}
// Their tests get the environment that they would have without Lathe.
if (runner) process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || '').replace(/ ?--require "[^"]*preload\.cjs"/, '');

// A test may also be a plain script, with no runner.
const isRun = program && !process.execArgv.some((word) => /^(-c|--check|--test)$/.test(word));
const script = isRun && '/' + require('path').relative(process.cwd(), program);
if (/[/._-](tests?|spec)(\/|$|[._-][^/]*$)/.test(script) && !/\/(node_modules|fixtures)\//.test(script)) {
  const { writeFileSync } = require('fs');
  process.on('exit', (code) => {
    try {
      writeFileSync(report, JSON.stringify({ script: program, code: Number(process.exitCode ?? code) }));
    } catch {}
  });
}
`;

/** For awk. Surefire and Gradle put every property and all output into a report, which would soon reach the limit. */
const WITHOUT_LOGS = String.raw`
/^ *<system-(out|err)><!\[CDATA\[/ { isLog = 1 }
isLog { if (sub(/.*<\/system-(out|err)>/, "")) isLog = 0; else next }
!/^ *<property [^<]*\/>$/
`;

/** Prints each report, and a NUL after it. A JUnit file counts if it was written since the last time, or the checkout. */
const COLLECT = String.raw`
mark="$HOME/${FOLDER}/collected"
[ -f "$mark" ] && since=$mark || since=${CHECKOUT_MARK}
find "$HOME/${FOLDER}" -type f \( -name '*.json' -o -name '*.xml' \) \
  -exec sh -c 'for f; do cat "$f"; printf "\0"; rm -f "$f"; done' sh {} +
find . \( -name node_modules -o -name .git \) -prune -o -type f -name '*.xml' -newer "$since" \
  -exec sh -c 'for f; do if head -c 2000 "$f" | grep -q "<testsuite"; then awk "$0" "$f"; printf "\0"; fi; done' '${WITHOUT_LOGS}' {} +
touch "$mark"
`;

export function prepareReporting(sandbox: Sandbox): Promise<void> {
  return sandbox.writeFiles('home', { [`${FOLDER}/preload.cjs`]: PRELOAD, [`${FOLDER}/hook.rb`]: RUBY_HOOK });
}

/** Asks the usual runners to name each test, without a change to the commands. `home` is as they see it. */
export function withReporting(env: Record<string, string>, home: string): Record<string, string> {
  const additions = {
    NODE_OPTIONS: `--require ${JSON.stringify(join(home, FOLDER, 'preload.cjs'))}`,
    PYTEST_ADDOPTS: `--junitxml=~/${FOLDER}/pytest.xml`,
    // Unlike -v, no other command of Go's takes it up.
    GOFLAGS: '-test.v',
    // It knows no quotes.
    RUBYOPT: /\s/.test(home) ? '' : `-r${join(home, FOLDER, 'hook.rb')}`,
  };
  const joined = Object.entries(additions).map(([name, words]) => [
    name,
    `${env[name] ?? ''} ${words}`.trim(),
  ]);
  return { ...env, ...Object.fromEntries(joined) };
}

/** Those written since the last call. Inside the sandbox, since the checks may have left any link there. */
export async function collectReports(sandbox: Sandbox, signal: AbortSignal): Promise<string[]> {
  const limits = { timeoutMs: DEADLINE_MS, maxOutputBytes: MAX_REPORT_BYTES };
  const { stdout } = await sandbox.run({ argv: ['/bin/sh', '-c', COLLECT], signal, ...limits });
  signal.throwIfAborted();
  // What follows the last NUL was cut short.
  return stdout.toString().split('\0').slice(0, -1);
}
