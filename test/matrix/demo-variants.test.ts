import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { apiAt, connectAndSayNothing } from '../scenarios/support/api.ts';
import { demo } from '../scenarios/support/demo.ts';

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
