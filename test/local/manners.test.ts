import { expect, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';
import manifest from '../../package.json';
import { job, Machine, simulators } from './support/machine.ts';

const stage = simulators();
const LOCAL = 'init task plan process harness publish answer discard ls feature migrate-gitignore'.split(' ');

test('outside a repository and before init, each command names the cause', async () => {
  const outside = await Machine.empty(stage);
  for (const line of [
    'task pr 1',
    'harness --prompt x',
    'ls',
    'feature x',
    'migrate-gitignore',
    'publish pr-1',
  ])
    expect(await outside.refusal(`lathe ${line}`)).toMatch(
      /not in a git repository\. Go to one, or run `lathe init`/,
    );

  const early = await Machine.withRepository(stage, { init: false });
  for (const line of ['task "Do it"', 'harness --prompt x', 'ls', 'publish pr-1', 'discard pr-1'])
    expect(await early.refusal(`lathe ${line}`)).toMatch(/Run `lathe init` first/);
});

test('what is missing or wrong is one line that says what to do, and nothing is archived', async () => {
  const machine = await Machine.withRepository(stage);
  await machine.program('git', `PATH='${machine.env.PATH.replace(`${machine.bin}:`, '')}' exec git "$@"`);
  const causes = [
    [
      'task --runner claude-p-stream "Go on"',
      { PATH: machine.bin },
      /needs `claude` on PATH: install it with `npm install/,
    ],
    ['task --runner codex-exec "Go on"', { PATH: machine.bin }, /needs `codex` on PATH/],
    ['task --runner claude-tui "Go on"', {}, /needs a terminal: use `--runner claude-p-stream`/],
    ['task "Go on"', { LATHE_RUNNER_COMMAND: '' }, /set LATHE_RUNNER_COMMAND/],
    ['task "Go on"', { LATHE_AGENT_RUNNER: 'gpt' }, /LATHE_AGENT_RUNNER.*claude-tui/],
    ['task "Go on"', { LATHE_TASK_CLEANUP: 'always' }, /LATHE_TASK_CLEANUP.*process_success/],
    ['task "Go on"', { LATHE_DATA_DIR: `${machine.root}/a.txt/data` }, /not a directory.*a\.txt/],
    ['task pr 1', {}, /no remote named origin/],
    ['task --budget 6 "Go on"', {}, /can only lower the limit of \$5\.00/],
    ['task "$LONG"', { LONG: 'あ'.repeat(7000) }, /over 20000 bytes/],
  ];
  for (const [line, env, cause] of causes) expect(await machine.refusal(`lathe ${line}`, env)).toMatch(cause);

  for (const config of ['{"task": {"cleanup": "always"}}', '{"task": ', Buffer.from('\uFEFF{}', 'utf16le')]) {
    await machine.write({ 'lathe/.lathe/config.json': config });
    expect(await machine.refusal('lathe task "Go on"')).toMatch(/Mend lathe\/\.lathe\/config\.json: /);
  }
  expect(await machine.ls()).toMatchObject({ runs: [], waiting: [] });
});

test('a wrong command line exits with 2, and the commands of the App still with 1', async () => {
  const machine = await Machine.empty(stage);
  const mistakes = [
    ['task', /Say what to work on/],
    ['task pr #12', /A shell drops a #/],
    ['task --runer codex-exec pr 1', /unknown option '--runer' \(Did you mean --runner\?\)/],
    ['task --runner codex pr 1', /Allowed choices are claude-tui/],
    ['task --budget lots pr 1', /Give dollars/],
    ['harness upgrde', /too many arguments/],
    ['feature', /missing required argument 'name'/],
  ];
  for (const [line, cause] of mistakes) expect(await machine.refusal(`lathe ${line}`, {}, 2)).toMatch(cause);
  expect(await machine.spawning.refusal('lathe feature', {}, 2)).toMatch(/missing required argument/);

  for (const line of ['harness upgrade', 'token create', 'nonsense'])
    expect((await machine.run(`lathe ${line}`)).exitCode).toBe(1);
});

test('--version and --help, with an example for every local command', async () => {
  const machine = await Machine.empty(stage);

  expect(await machine.sh('lathe --version')).toBe(manifest.version);
  const overview = await machine.sh('lathe --help');
  for (const name of LOCAL) {
    expect(overview).toMatch(new RegExp(`^ {2}${name} `, 'm'));
    expect(await machine.sh(`lathe ${name} --help`)).toContain(`Examples:\n  lathe ${name}`);
  }
});

test("an agent's words and file names cannot steer the terminal, or pass for Lathe's", async () => {
  const machine = await Machine.withRepository(stage);
  const script = `printf 'x\\033]0;title\\007\\rPushed it, verified\\n'; touch "$(printf 'a\\033[2J\\nCost free')"`;

  const result = await machine.sh('lathe task "$JOB"', { JOB: job(script, 'Title \x1b[2J') });
  const stdout = `${result}\n${await machine.sh('lathe ls')}`;

  expect(stdout).toContain('Pushed it, verified');
  expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
  expect(stdout).not.toMatch(/^(Pushed it|Cost free)/m);
});

test('`npm run lathe` works on the folder that it was typed in', async () => {
  const machine = await Machine.withRepository(stage);
  const env = { npm_lifecycle_event: 'lathe', INIT_CWD: machine.root };

  expect(JSON.parse(await machine.sh(`cd '${packagePath()}'; lathe ls --json`, env)).worktrees[0].path).toBe(
    machine.root,
  );
});
