import { mkdir, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launchLathe } from '../../app/cli/demo/lathe-process.ts';
import { findProgram } from '../../lib/util/find-program.ts';
import { apiAt, connectAndSayNothing } from './support/api.ts';
import { processesIn } from './support/processes.ts';
import { PATH } from './support/stage.ts';

/** `programs` are shell scripts that come first on PATH. With `bare`, PATH has no agent CLI. */
async function demo(
  args,
  { programs = {}, bare = false, stopAt = undefined, visit = undefined, wrapper = [] } = {},
) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-demo-test-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const [bin, TMPDIR] = [join(dir, 'bin'), join(dir, 'tmp')];
  await Promise.all([mkdir(bin), mkdir(TMPDIR)]);
  for (const [name, script] of Object.entries(programs))
    await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const basics =
    'node npm git sh sed grep mv cat head tail find tr sort comm ls rm chmod dirname readlink env redis-server'.split(
      ' ',
    );
  for (const name of bare ? basics : []) {
    const program = await findProgram(name, PATH);
    if (program) await symlink(program, join(bin, name));
  }
  // The user's own settings must play no part.
  await writeFile(join(dir, '.env'), 'REDIS_URL=redis://127.0.0.1:1\n');
  const env = { PATH: bare ? bin : bin + delimiter + PATH, HOME: dir, TMPDIR, LATHE_SANDBOX: 'nonsense' };
  const lathe = launchLathe(['demo', ...args], env, dir, wrapper);
  if (stopAt) {
    const match = await lathe.printed(stopAt);
    await Promise.resolve(visit?.(match, lathe)).finally(() => lathe.signal('SIGINT'));
  }
  const exitCode = await lathe.exitCode;
  expect(await readdir(TMPDIR)).toEqual([]);
  await expect.poll(() => processesIn(dir)).toEqual([]);
  return { exitCode, output: lathe.output() };
}

test('the demo shows the whole job with the chosen runner, and says what is simulated', async () => {
  const { exitCode, output } = await demo(['--runner', 'codex-exec']);
  const story = [
    'GitHub is simulated and the model is scripted',
    'The runner is codex-exec',
    'bubblewrap sandbox',
    'not ok 2',
    '/lathe process fix the failing test',
    '[Approve] [Reject]',
    'Pushed, verified',
    '+  const sorted = values.toSorted((a, b) => a - b);',
    'summary.json',
    'The fix landed',
    'Skills: add sort-numbers',
    'Verdict: unproven',
    '"offered":1,"loads":1',
  ];
  expect(
    story.filter((line) => !output.includes(line)),
    output,
  ).toEqual([]);
  expect(exitCode).toBe(0);
});

/** Follows the link, and presses the approval that is left. */
async function visit([, origin, token]) {
  const api = apiAt(origin, token);
  const outcomes = (await api.get('/api/runs')).data.map(({ outcome }) => outcome.kind);
  expect(outcomes).toEqual(['gave-up', 'answered', 'answered', 'reflected', 'pushed']);
  expect((await api.get('/api/overview')).data.totals.merged).toBe(1);
  const waiting = (await api.get('/api/intents?state=awaiting_approval')).data;
  expect(waiting).toHaveLength(1);
  await api.post(`/api/intents/${waiting[0].id}/approve`);
  const [run] = await api.until(`/api/runs?intent_id=${waiting[0].id}`, ([started]) => started?.outcome);
  expect([run.outcome.title, run.artifacts[1].kind]).toEqual(['Pushed, verified', 'pull_request']);
}
const VISIT = { stopAt: /(http:\S+)\/login#token=(\S+)/, visit };

test('with --serve it stays up, with some runs and one approval left, until Ctrl-C', async () => {
  const browse = (match) => visit(match).then(() => connectAndSayNothing(match[1]));
  expect((await demo(['--serve'], { ...VISIT, visit: browse })).exitCode).toBe(0);
}, 300_000);

test('with no agent CLI and a kernel that refuses the sandbox, it goes on and says so', async () => {
  const bwrap = 'echo "bwrap: No permissions to create new namespace" >&2; exit 1';
  const { exitCode, output } = await demo(['--serve'], { bare: true, programs: { bwrap }, ...VISIT });
  expect(output).toContain('Neither claude nor codex is installed, so the runner is command');
  expect(output).toContain('No sandbox can run here');
  expect([exitCode, output]).toEqual([0, expect.stringContaining('The fix landed')]);
});

test('it fails when the fix does not land', async () => {
  const { exitCode, output } = await demo([], { programs: { claude: 'exit 1' } });
  expect([exitCode, output]).toEqual([1, expect.stringContaining('The demo failed: nothing was pushed')]);
});

test('Ctrl-C ends it with one line, and leaves nothing behind', async () => {
  const { exitCode, output } = await demo([], { stopAt: /Lathe demo/ });
  expect([exitCode, output]).toEqual([
    1,
    expect.stringMatching(/lathe: The demo was stopped before the fix landed\.\n/),
  ]);
});

test('it leaves nothing behind when its server is killed', async () => {
  async function killServer(_, { pid }) {
    const children = (await readFile(`/proc/${pid}/task/${pid}/children`, 'utf8')).trim().split(' ');
    const lines = await Promise.all(
      children.map((id) => readFile(`/proc/${id}/cmdline`, 'utf8').catch(() => '')),
    );
    process.kill(Number(children[lines.findIndex((line) => line.endsWith('\0serve\0'))]), 'SIGKILL');
  }
  const { output } = await demo([], { stopAt: /\[Approve\]/, visit: killServer });
  expect(output).not.toContain('While stopping');
});

test('it leaves nothing behind when its reader stops early', async () => {
  const { output } = await demo(['--runner', 'command'], { wrapper: ['sh', '-c', '"$@" | head -n 2', 'sh'] });
  expect(output).toBe('\nLathe demo\n');
});
