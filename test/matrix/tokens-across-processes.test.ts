import { existsSync } from 'node:fs';
import { watch } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startPrivateRedis, visitPrivateRedis } from '../../lib/infra/redis/private-redis.ts';
import { isListening } from '../../lib/util/processes.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { ADMIN_TOKEN, apiAt } from '../scenarios/support/api.ts';
import { stageOnSharedRedis } from '../scenarios/support/redis.ts';
import { ownStage, PATH, sharedStage } from '../scenarios/support/stage.ts';
import { createToken, logIn, revokeToken, runLathe } from '../scenarios/support/tokens.ts';

const stage = sharedStage();

async function whoIs(origin, headers) {
  const response = await fetch(`${origin}/api/login`, { headers });
  const { data, error } = await response.json();
  return data?.name ?? `${response.status} ${error}`;
}

test('a login holds on every web process that has its token, and has a cookie of its installation’s own', async () => {
  const shared = await stageOnSharedRedis();
  const serve = async (settings) => (await shared.serve(['--no-worker'], settings)).origin;
  const [secret, one, two, changed] = await Promise.all([
    createToken(shared, 'ci', 'operator'),
    serve({ LATHE_PUBLIC_URL: 'https://lathe.example' }),
    serve({}),
    serve({ LATHE_API_TOKEN: 'another-made-up-token' }),
  ]);
  const [named, setting] = [
    await logIn(one, secret),
    await logIn(one, ADMIN_TOKEN, { origin: 'https://lathe.example' }),
  ];
  expect(named.setCookie).toContain('; Secure');
  expect(await whoIs(changed, { cookie: named.cookie })).toBe('ci');
  expect(await whoIs(two, { cookie: setting.cookie })).toBe('LATHE_API_TOKEN');
  expect(await whoIs(changed, { cookie: setting.cookie })).toContain('401');

  const elsewhere = await logIn(stage.api.origin, ADMIN_TOKEN);
  const both = { cookie: `${elsewhere.cookie}; ${named.cookie}` };
  expect([await whoIs(two, both), await whoIs(stage.api.origin, both)]).toEqual(['ci', 'LATHE_API_TOKEN']);
  expect(existsSync(join(shared.dataDir, 'redis'))).toBe(false);
});

test('tokens can be made before the first start and during it, and with none the 401 says how', async () => {
  const fresh = await ownStage({ LATHE_API_TOKEN: '' });
  // So long that the sockets need a link.
  fresh.env.LATHE_DATA_DIR = join(fresh.dir, 'data-'.repeat(20));
  const [early] = await Promise.all([createToken(fresh, 'a', 'admin'), createToken(fresh, 'b', 'viewer')]);
  expect(existsSync(join(fresh.env.LATHE_DATA_DIR, 'redis', 'redis.sock'))).toBe(false);
  await Promise.all([revokeToken(fresh, 'b'), fresh.serve()]);
  const api = apiAt(fresh.api.origin, early);
  expect((await api.get('/api/login')).data.role).toBe('admin');
  expect((await runLathe(fresh, ['token', 'list'])).stdout).toMatch(/^b +viewer +\S+Z +\S+Z$/m);

  await revokeToken(fresh, 'a');
  for (const refusal of [
    await api.get('/api/login'),
    await api.as('').get('/api/audit'),
    await logIn(api.origin, 'x'),
  ]) {
    expect(refusal).toMatchObject({ status: 401, error: expect.stringContaining('`lathe token create') });
  }
});

test('a server waits for a command that is running the private Redis', async () => {
  const dataDir = join(stage.dir, 'visited');
  const options = { dataDir, searchPath: parseSettings({ PATH }, dataDir).searchPath };
  const command = await visitPrivateRedis(options);
  const starting = startPrivateRedis(options);
  // The lock file comes and goes each time that the server looks.
  let changes = 0;
  for await (const { filename } of watch(join(dataDir, 'redis'))) {
    if (filename === 'claim.lock' && ++changes > 4) break;
  }
  await command.stop();
  const server = await starting;
  onTestFinished(server.stop);
  await (await visitPrivateRedis(options)).stop();
  expect(await isListening(server.socketPath)).toBe(true);
});
