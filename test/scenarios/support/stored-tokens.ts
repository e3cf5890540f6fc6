import { privateRedisSocket } from '../../../lib/infra/redis/private-redis-folder.ts';
import { openStore } from '../../../lib/requests/store.ts';

/** Works on the store of a Lathe that is serving, which spares a `lathe token` process. */
async function withTokens({ dataDir }, use) {
  const store = await openStore({ socketPath: privateRedisSocket(dataDir) }, 'wait', () => {});
  try {
    return await use(store.tokens, { actor: 'cli:test', timestamp: new Date().toISOString() });
  } finally {
    await store.close();
  }
}

/** Gives the secret. */
export function createToken(stage, name, role) {
  return withTokens(stage, (tokens, origin) => tokens.create(name, role, origin));
}

export function revokeToken(stage, name) {
  return withTokens(stage, async (tokens, origin) => tokens.revoke(await tokens.find(name), origin));
}
