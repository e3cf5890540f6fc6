import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openWorkerResources } from '../../lib/features/fleet/worker/resources.ts';
import { openSandboxProvider } from '../../lib/infra/sandbox/registry.ts';
import { openStore } from '../../lib/requests/store.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';

test('a Sprite that cannot be looked at is left alone for longer each time, until a look succeeds', async () => {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-caretaker-'));
  const redis = await startSharedRedis();
  const store = await openStore({ url: redis.url }, 'fail-fast', () => {});
  onTestFinished(() =>
    store
      .close()
      .then(redis.stop)
      .then(() => rm(dir, { recursive: true })),
  );
  const settings = parseSettings({ PATH: process.env.PATH, LATHE_MIN_FREE_MB: '0' }, dir);
  const sandboxes = await openSandboxProvider(settings.sandbox, settings.searchPath);
  let ms = 0;
  const resources = await openWorkerResources(
    settings,
    { sandboxes, workerRegistry: store.workerRegistry, now: () => new Date(ms) },
    () => {},
  );

  const mirror = resources.mirrors.pathOf(1);
  await mkdir(mirror, { recursive: true });
  const held = await resources.sprites.claimForTask({
    repository: { id: 1, name: 'acme/web' },
    subject: '1-1',
  });
  await resources.sprites.release(held);
  await rm(mirror, { recursive: true });
  await symlink(mirror, mirror);

  async function failuresAfter(waitMs) {
    ms += waitMs;
    await resources.reconciler.reconcile();
    return (await store.workerRegistry.read(held.name)).sprite.failureCount;
  }
  // The waits are one second and then two, give or take a quarter.
  const counts = [];
  for (const waitMs of [0, 700, 600, 1400, 1200]) counts.push(await failuresAfter(waitMs));
  expect(counts).toEqual([1, 1, 2, 2, 3]);
  await rm(mirror);
  await mkdir(mirror);
  expect([await failuresAfter(2900), await failuresAfter(2200)]).toEqual([3, 0]);
});
