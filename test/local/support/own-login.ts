import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { packagePath } from '../../../lib/util/package.ts';
import { MODEL_KEY } from '../../scenarios/support/stage.ts';
import { Machine } from './machine.ts';

export const NO_KEYS = { LATHE_ANTHROPIC_API_KEY: undefined, LATHE_OPENAI_API_KEY: undefined };

/** A user who has logged in to both CLIs. Their `offline` command runs another with no network but the model. */
export async function loggedIn(stage) {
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
