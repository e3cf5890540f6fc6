import { expect, test } from 'vitest';
import { branchIn, Machine, simulators } from './support/machine.ts';
import { loggedIn, NO_KEYS } from './support/own-login.ts';

const stage = simulators();

test('--no-sandbox says what it gives up, needs no bubblewrap, and is recorded', async () => {
  const machine = await Machine.withRepository(stage);
  await machine.program('bwrap', 'echo "No permissions to create a new namespace" >&2; exit 1');
  expect(await machine.refusal('lathe task "Do it"')).toMatch(/Or add --no-sandbox/);

  const held = await machine.task('touch CODEOWNERS', '--no-sandbox');
  const published = await machine.run(/lathe publish [\w-]+/.exec(held.stdout)[0]);

  for (const { stderr } of [held, published])
    expect(stderr).toMatch(/warning: There is no sandbox\..*read your files and credentials/);
  expect((await machine.archive(published.stdout)).summary).toMatchObject({
    sandbox: 'none',
    outcome: { kind: 'pushed' },
  });
});

test.each([
  ['codex-exec', 'OPENAI'],
  ['claude-p-stream', 'ANTHROPIC'],
])("with --no-sandbox and no key, %s runs on the user's own login, unmetered", async (runner, provider) => {
  const machine = await loggedIn(stage);
  stage.model.script([{ shell: 'touch new' }, { finish: { status: 'done', summary: 'Done.' } }]);
  const line = `lathe task --runner ${runner} "Do it"`;
  expect(await machine.refusal(line, NO_KEYS)).toContain(
    `set LATHE_${provider}_API_KEY. Or use your own login, with --no-sandbox.`,
  );

  const { stdout, stderr } = await machine.run(`offline ${line} --no-sandbox`, NO_KEYS);

  expect(stderr).toContain('Lathe sees no cost and holds no budget');
  expect(await machine.sh(`git diff --name-only trunk ${branchIn(stdout)}`)).toBe('new');
  expect((await machine.archive(stdout)).summary.cost).toMatchObject({ usd: null, unmetered: true });
  expect(stage.model.requests[0].text.match(/NOTES OF THE CHECKOUT|Working for Lathe/g)).toEqual([
    'Working for Lathe',
  ]);
});
