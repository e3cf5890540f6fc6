import { expect, test } from 'vitest';
import { sharedStage } from './support/stage.ts';
import { createToken, logIn, revokeToken } from './support/tokens.ts';

const stage = sharedStage();

test('a token works as a bearer and through a login, until it is revoked', async () => {
  const secret = await createToken(stage, 'jane', 'viewer');
  expect((await stage.api.as(secret).get('/api/login')).data).toEqual({
    name: 'jane',
    role: 'viewer',
    csrf_token: null,
  });
  const { cookie } = await logIn(stage.api.origin, secret);
  const status = async () => (await fetch(`${stage.api.origin}/api/login`, { headers: { cookie } })).status;
  expect(await status()).toBe(200);
  await revokeToken(stage, 'jane');
  expect([await status(), (await stage.api.as(secret).get('/api/login')).status]).toEqual([401, 401]);
});
