import { resolve } from 'node:path';
import type { Logger } from 'pino';
import { openWorkerResources } from '../../lib/features/fleet/worker/resources.ts';
import { connectGitHub } from '../../lib/infra/github/connect.ts';
import { Reader } from '../../lib/infra/markdown-reader/reader.ts';
import type { RedisAddress } from '../../lib/infra/redis/connection.ts';
import { openSandbox } from '../../lib/infra/sandbox/open-sandbox.ts';
import type { Sandbox } from '../../lib/infra/sandbox/sandbox.ts';
import { refuseHalfRestored } from '../../lib/requests/runs/restored.ts';
import { openStore } from '../../lib/requests/store.ts';
import { packagePath } from '../../lib/util/package.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { type AppCredentials, type Settings, secretsOf } from '../../lib/util/settings/settings.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { SAVING_MS, startWorkers } from '../../workers/index.ts';
import { loadSettings } from './environment.ts';
import { Lifetime } from './lifetime.ts';
import { createLogger } from './logger.ts';

/** `lathe worker` */
export async function worker(): Promise<void> {
  const settings = await loadSettings(process.env);
  const { app, redisUrl } = settings;
  if (!redisUrl)
    throw new UserError('`lathe worker` needs REDIS_URL, set to the Redis that `lathe serve` uses.');
  if (!app)
    throw new UserError(
      '`lathe worker` needs APP_ID, PRIVATE_KEY and WEBHOOK_SECRET, as `lathe serve` has them.',
    );
  const lifetime = new Lifetime();
  await lifetime.run(async () => {
    const log = createLogger(() => settings);
    await startWorker({
      settings,
      app,
      address: { url: redisUrl },
      sandbox: await sandboxFor(settings),
      log,
      lifetime,
    });
    console.log(`Lathe's worker is ready, for ${settings.concurrency} runs at once.`);
  });
}

export function sandboxFor({ sandbox, searchPath, dataDir, privateKeyPath }: Settings): Promise<Sandbox> {
  // These could lie under a system folder, which the sandbox shows.
  const hidden = [
    dataDir,
    resolve('.env'),
    packagePath('.env'),
    ...(privateKeyPath ? [resolve(privateKeyPath)] : []),
  ];
  return openSandbox(sandbox, searchPath, hidden);
}

export interface WorkerParts {
  settings: Settings;
  app: AppCredentials;
  address: RedisAddress;
  sandbox: Sandbox;
  log: Logger;
  lifetime: Lifetime;
}

export async function startWorker({
  settings,
  app,
  address,
  sandbox,
  log,
  lifetime,
}: WorkerParts): Promise<void> {
  if (sandbox.kind === 'none') log.warn('LATHE_SANDBOX is none: agents can reach all that this user can');
  const store = await openStore(address, 'wait', (err) => log.warn({ err }, 'Redis had a fault'));
  lifetime.onClose(store.close);
  await refuseHalfRestored(store);
  const now = (): Date => new Date();
  const resources = await openWorkerResources(
    settings,
    { sandbox, workerRegistry: store.workerRegistry, now },
    lifetime.end,
  );
  lifetime.onClose(resources.close);
  const github = connectGitHub({ apiUrl: settings.github.apiUrl, app });
  const redactor = createRedactor(secretsOf(settings));
  const workers = await startWorkers({
    store,
    resources,
    github,
    settings,
    reader: new Reader(),
    redactor,
    log,
    now,
  });
  lifetime.onClose(workers.stop);
  lifetime.onClose(workers.interrupt, SAVING_MS);
  lifetime.onDrain(settings.drainMs, workers.drain);
}
