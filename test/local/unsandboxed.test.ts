import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';
import { MODEL_KEY } from '../scenarios/support/stage.ts';
import { branchIn, Machine, simulators } from './support/machine.ts';

const stage = simulators();
const NO_KEYS = { LATHE_ANTHROPIC_API_KEY: undefined, LATHE_OPENAI_API_KEY: undefined };

/** A user who has logged in to both CLIs. Their `offline` command runs another with no network but the model. */
async function loggedIn() {
  const machine = await Machine.withRepository(stage);
  const { anthropicUrl, openaiUrl } = stage.model;
  await machine.write({
    'CLAUDE.md': 'NOTES OF THE CHECKOUT',
    'AGENTS.md': 'NOTES OF THE CHECKOUT',
    '../.codex/auth.json': JSON.stringify({ auth_mode: 'apikey', OPENAI_API_KEY: MODEL_KEY }),
    '../.codex/config.toml': `model_provider = "mine"\n[model_providers.mine]\nname = "mine"\nbase_url = "${openaiUrl}"\nrequires_openai_auth = true\n`,
    '../.claude/settings.json': JSON.stringify({
      apiKeyHelper: `echo ${MODEL_KEY}`,
      env: { ANTHROPIC_BASE_URL: anthropicUrl },
    }),
  });
  const { port } = new URL(anthropicUrl);
  const socket = join(machine.home, 'model.sock');
  const bridge = createServer((client) => {
    const model = connect(Number(port), '127.0.0.1');
    for (const [from, to] of [
      [client, model],
      [model, client],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  });
  await once(bridge.listen(socket), 'listening');
  onTestFinished(() => void bridge.close());
  const relay = `node '${packagePath('lib/infra/sandbox/relay.mjs')}' '${socket}' ${port} 3 3>&1 >/dev/null 2>&1`;
  await machine.program('relayed', `: $(${relay} &); exec "$@"`);
  await machine.program(
    'offline',
    'exec bwrap --dev-bind / / --unshare-net --unshare-pid --die-with-parent --proc /proc relayed "$@"',
  );
  return machine;
}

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
  const machine = await loggedIn();
  stage.model.script([{ shell: 'touch new' }, { finish: { status: 'done', summary: 'Done.' } }]);
  const line = `lathe task --runner ${runner} "Do it"`;
  expect(await machine.refusal(line, NO_KEYS)).toContain(
    `set LATHE_${provider}_API_KEY. Or use your own login, with --no-sandbox.`,
  );

  const { stdout, stderr } = await machine.run(`offline ${line} --no-sandbox`, NO_KEYS);

  expect(stderr).toContain('Lathe sees no cost and holds no budget');
  expect(await machine.sh(`git diff --name-only trunk ${branchIn(stdout)}`)).toBe('new');
  expect((await machine.archive(stdout)).summary.cost).toMatchObject({ usd: null, unmetered: true });
  expect(stage.model.requests[0].text).not.toContain('NOTES OF THE CHECKOUT');
});

test("claude-tui on the user's own login asks before a command, and keeps its transcript", async () => {
  const machine = await loggedIn();
  // The same words come to the same workspace, which Claude Code would ask the person to trust.
  const [, workspace] = /^Workspace +(.*)/m.exec(
    await machine.sh('lathe task "Do it"', { LATHE_TASK_CLEANUP: 'never' }),
  );
  const projects = { [join(machine.root, workspace)]: { hasTrustDialogAccepted: true } };
  await machine.write({ '../.claude.json': JSON.stringify({ hasCompletedOnboarding: true, projects }) });
  stage.model.script([{ shell: "node -e \"fs.writeFileSync('new', '')\"" }, { say: 'FINISHED' }]);
  const terminal = machine.terminal('offline lathe task --no-sandbox --runner claude-tui "Do it"', NO_KEYS);

  await terminal.answers('proceed?', '\r');
  await terminal.answers('FINISHED', '/exit');
  await terminal.answers('Exit', '\r');

  expect(await terminal.exitCode).toBe(0);
  expect(await machine.sh(`git diff --name-only trunk ${branchIn(terminal.text())}`)).toBe('new');
  expect((await machine.archive(terminal.text())).files).toContainEqual(
    expect.stringMatching(/transcript\.jsonl$/),
  );
});
