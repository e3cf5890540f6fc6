import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { createServer } from 'node:net';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { newIntentId, newRunId } from '../../lib/domain/intent/ids.ts';
import { packagePath } from '../../lib/util/package.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { ownStage, PATH } from '../scenarios/support/stage.ts';

/** On a Redis that syncs every write, and that no relay in this process slows. */
export async function stageOnRedis(settings = {}) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  probe.close();
  // Registered first, so that Redis ends after Lathe.
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const stage = await ownStage({ REDIS_URL: `redis://127.0.0.1:${port}`, ...settings }, { spawn: true });
  const flags = [
    '--bind',
    '127.0.0.1',
    '--port',
    port,
    '--appendonly',
    'yes',
    '--appendfsync',
    'always',
    '--save',
    '',
  ];
  const env = { PATH: parseSettings({ PATH }, stage.dir).searchPath };
  const redis = execa('redis-server', flags.map(String), {
    cwd: stage.dir,
    env,
    reject: false,
    cancelSignal: stop.signal,
    killSignal: 'SIGKILL',
  });
  await new Promise((ready) => redis.stdout.on('data', (said) => /Ready to accept/.test(said) && ready()));
  return stage;
}

export async function startBareProbot({ env }) {
  const { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET } = env;
  const options = {
    env: { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET, LOG_LEVEL: 'error' },
    extendEnv: false,
    reject: false,
  };
  const probot = execa(process.execPath, [packagePath('test', 'bench', 'bare-probot.mjs')], options);
  onTestFinished(() => probot.kill() && probot);
  const [port] = await once(probot.stdout, 'data');
  return `http://127.0.0.1:${String(port).trim()}/api/github/webhooks`;
}

let lastCommentId = 1e9;

/** Ten connections send 25 kB deliveries, each a new command on one of so many threads. */
export async function deliveriesPerSecond(url, { payload, secret, seconds, threads }) {
  const marked = {
    ...payload,
    comment: { ...payload.comment, id: 'ID' },
    issue: { ...payload.issue, number: 'NUMBER' },
  };
  const template = JSON.stringify({ ...marked, padding: 'x'.repeat(25_000 - JSON.stringify(marked).length) });
  const agent = new Agent({ keepAlive: true });
  const statuses = [];
  const deadline = Date.now() + seconds * 1000;
  async function send() {
    while (Date.now() < deadline) {
      const id = ++lastCommentId;
      const body = Buffer.from(template.replace('"ID"', id).replace('"NUMBER"', 1 + (id % threads)));
      const headers = {
        'content-type': 'application/json',
        'x-github-event': 'issue_comment',
        'x-github-delivery': randomUUID(),
        'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
      };
      const [answer] = await once(request(url, { method: 'POST', agent, headers }).end(body), 'response');
      await once(answer.resume(), 'end');
      statuses.push(answer.statusCode);
    }
  }
  await Promise.all(Array.from({ length: 10 }, send));
  agent.destroy();
  expect(statuses.filter((status) => status > 299)).toEqual([]);
  return statuses.length / seconds;
}

/** Stores copies of a finished Intent, a minute apart, going back from `from` minutes ago. */
export async function multiply(store, intent, { from, to }) {
  for (let start = from; start < to; start += 100) {
    const intents = Array.from({ length: 100 }, (_, offset) => {
      const timestamp = new Date(Date.now() - (start + offset) * 60_000).toISOString();
      const log = intent.log.map((entry) => ({ ...entry, timestamp }));
      const payload = { ...intent.payload, thread: { ...intent.payload.thread, number: start + offset + 2 } };
      return {
        intent: {
          ...intent,
          id: newIntentId(),
          revision: 0,
          log,
          payload,
          run: { ...intent.run, id: newRunId() },
        },
      };
    });
    await store.intents.write({ intents, audit: [], jobs: [] });
  }
}
