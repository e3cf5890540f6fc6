import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newSprite } from '../../lib/features/fleet/sprite-state.ts';
import { openWorkerResources } from '../../lib/features/fleet/worker/resources.ts';
import { emptyShell } from '../../lib/features/fleet/worker/shell.ts';
import { openSandboxProvider } from '../../lib/infra/sandbox/registry.ts';
import { openStore } from '../../lib/requests/store.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { startSharedRedis } from '../scenarios/support/redis.ts';

const want = { repository: { id: 1, name: 'acme/web' }, subject: '1-1' };

/** A worker with one slot, on which a command has run in the Sprite `desk`. */
async function siteWithDesk(variables = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-sprites-'));
  const redis = await startSharedRedis();
  const store = await openStore({ url: redis.url }, 'fail-fast', () => {});
  const settings = parseSettings({ PATH: process.env.PATH, LATHE_CONCURRENCY: '1', ...variables }, dir);
  const sandboxes = await openSandboxProvider(settings.sandbox, settings.searchPath);
  const resources = await openWorkerResources(
    settings,
    { sandboxes, workerRegistry: store.workerRegistry, now: () => new Date() },
    () => {},
  );
  onTestFinished(async () => {
    await Promise.all([resources.close(), store.close()]);
    await Promise.all([redis.stop(), rm(dir, { recursive: true })]);
  });
  async function makeDesk(ms) {
    const made = { ...newSprite('desk', new Date(ms)), isKept: true };
    await store.workerRegistry.update('desk', new Date(), () => made);
    return made;
  }
  const machine = await makeDesk(0);
  const held = await resources.sprites.claim(machine, 'exec');
  const shell = await emptyShell(held.workspace);
  Object.assign(held, { woken: { shell, tag: undefined }, isReserved: true });
  await resources.sprites.release(held);
  return { ...resources, machine, makeDesk, hasFiles: () => existsSync(join(shell.sandbox.id, 'workspace')) };
}

test("a person's next command runs though a task has the last slot, and a fault in it costs no files", async () => {
  const { sprites, machine, hasFiles } = await siteWithDesk();
  expect((await sprites.claimForTask(want)).name).toBe('sprite-1');
  await sprites.release(await sprites.claim(machine, 'exec'), 'Redis was away');
  expect([hasFiles(), await sprites.claimForTask(want)]).toEqual([true, undefined]);
});

test("a short disk does not cost a person's files", async () => {
  const { reconciler, hasFiles } = await siteWithDesk({ LATHE_MIN_FREE_MB: '1073741824' });
  await reconciler.reconcile();
  expect(hasFiles()).toBe(true);
});

test("a later Sprite of the same name gets neither the earlier one's operations nor its files", async () => {
  const { sprites, machine, makeDesk, hasFiles } = await siteWithDesk();
  const later = await makeDesk(1);
  for (const operate of [() => sprites.claim(machine, 'exec'), () => sprites.sleep(machine)])
    await expect(operate()).rejects.toMatchObject({ code: 'SPRITE_NOT_FOUND' });
  await sprites.claim(later, 'wake');
  expect(hasFiles()).toBe(false);
});
