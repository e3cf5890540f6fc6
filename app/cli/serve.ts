import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Probot } from 'probot';
import { Registry } from 'prom-client';
import { SmeeClient } from 'smee-client';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import { connectGitHub } from '../../lib/infra/github/connect.ts';
import type { GitHub } from '../../lib/infra/github/github.ts';
import { WEBHOOK_PATH } from '../../lib/infra/github/manifest.ts';
import { Reader } from '../../lib/infra/markdown-reader/reader.ts';
import type { RedisAddress } from '../../lib/infra/redis/connection.ts';
import { startPrivateRedis } from '../../lib/infra/redis/private-redis.ts';
import { refuseHalfRestored } from '../../lib/requests/runs/restored.ts';
import { openStore } from '../../lib/requests/store.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { type Settings, secretsOf } from '../../lib/util/settings/settings.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { withGuessesCounted } from '../api/access-guesses.ts';
import type { ApiContext } from '../api/context.ts';
import { createServer } from '../api/server.ts';
import { createProbotApp } from '../github/probot-app.ts';
import { keepAskingForFailed } from '../github/redelivery.ts';
import { webhookRoute } from '../github/webhook-route.ts';
import { createSetup } from '../setup/index.ts';
import { loadSettings } from './environment.ts';
import { Lifetime } from './lifetime.ts';
import { createLogger } from './logger.ts';
import { sandboxFor, startWorker } from './worker.ts';

const NO_APP_YET: GitHub = {
  repository: refuseWithoutApp,
  locate: refuseWithoutApp,
  committer: refuseWithoutApp,
};

function refuseWithoutApp(): never {
  throw new Refusal('UNAVAILABLE', 'Lathe has no App yet. Open the setup link that it printed.');
}

/** `lathe serve` */
export async function serve({ worker: hasWorker }: { worker: boolean }): Promise<void> {
  let settings = await loadSettings(process.env);
  if (!hasWorker && !settings.redisUrl) {
    throw new UserError('`--no-worker` needs REDIS_URL, so that `lathe worker` can reach the same Redis.');
  }
  const log = createLogger(() => settings);
  const lifetime = new Lifetime();
  await lifetime.run(async () => {
    const sandbox = hasWorker ? await sandboxFor(settings) : undefined;
    const address = await redisFor(settings, lifetime);
    const store = await openStore(address, 'fail-fast', (err) => log.warn({ err }, 'Redis had a fault'));
    lifetime.onClose(store.close);
    await refuseHalfRestored(store);

    const context: ApiContext = {
      store,
      github: NO_APP_YET,
      settings,
      reader: new Reader(),
      redactor: createRedactor(secretsOf(settings)),
      now: () => new Date(),
      stopping: lifetime.ending,
      metrics: new Registry(),
    };
    let probot: Probot | undefined;
    async function goLive(): Promise<void> {
      const { app, github } = settings;
      if (!app) throw new UserError('The App was saved, but its credentials could not be read back.');
      Object.assign(context, {
        settings,
        github: connectGitHub({ apiUrl: github.apiUrl, app }),
        redactor: createRedactor(secretsOf(settings)),
      });
      probot = await createProbotApp(app, { store, apiUrl: github.apiUrl, log });
      if (sandbox) await startWorker({ settings, app, address, sandbox, log, lifetime });
    }
    async function onCreated(): Promise<void> {
      settings = await loadSettings(process.env);
      await goLive();
      await takeWebhooks();
    }
    async function takeWebhooks(): Promise<void> {
      await announce(settings, origin, log, lifetime);
      void keepAskingForFailed(context, { log, until: lifetime.ending });
    }

    const server = createServer(context, log);
    server.register(webhookRoute(context, () => probot));
    const setup = settings.app ? undefined : createSetup({ settings, onCreated });
    await (setup ? server.register(withGuessesCounted(context, setup.plugin)) : goLive());
    const origin = await listen(server, settings);
    lifetime.onClose(() => server.close());
    if (!setup) return takeWebhooks();
    console.log(
      `Lathe has no GitHub App yet. To create one, open this one-time link:\n\n  ${settings.publicUrl ?? origin}${setup.path}\n`,
    );
  });
}

async function redisFor(
  { redisUrl, dataDir, searchPath }: Settings,
  lifetime: Lifetime,
): Promise<RedisAddress> {
  if (redisUrl) return { url: redisUrl };
  const { socketPath, stop } = await startPrivateRedis({ dataDir, searchPath, onLost: lifetime.end });
  lifetime.onClose(stop);
  return { socketPath };
}

/** Gives the origin at which this machine reaches the server. */
async function listen(server: FastifyInstance, { host, port }: Settings): Promise<string> {
  await server.listen({ host, port }).catch((error: Error) => {
    throw new UserError(`Cannot listen on ${host}:${port}: ${error.message}. Set HOST or PORT.`);
  });
  const name = ['0.0.0.0', '::'].includes(host) ? 'localhost' : host;
  return `http://${name.includes(':') ? `[${name}]` : name}:${(server.server.address() as AddressInfo).port}`;
}

async function announce(
  { webhookProxyUrl: source, publicUrl }: Settings,
  origin: string,
  log: Logger,
  lifetime: Lifetime,
): Promise<void> {
  const target = origin + WEBHOOK_PATH;
  if (source) {
    // The channel's URL is all that guards its payloads, and the client's own messages would print it.
    const logger = {
      info: () => {},
      error: () => log.warn('The connection to WEBHOOK_PROXY_URL had a fault'),
    };
    const relay = new SmeeClient({ source, target, logger });
    lifetime.onClose(() => relay.stop());
    await relay.start().catch((error: Error) => {
      throw new UserError(`Cannot connect to WEBHOOK_PROXY_URL: ${error.message}`);
    });
  }
  console.log(
    `The dashboard is at ${publicUrl ?? origin}. To log in, run \`lathe token create <name> --role admin\`.`,
  );
  console.log(`Lathe is ready. Webhooks go to ${target}${source ? ', relayed from WEBHOOK_PROXY_URL' : ''}`);
}
