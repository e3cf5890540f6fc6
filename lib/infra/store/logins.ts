import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { sha256 } from '../../util/digest.ts';
import { DAY, PREFIX } from '../redis/keys.ts';
import { parseStored, Records } from '../redis/records.ts';

export const LOGIN_SECONDS: number = 7 * DAY;

const COOKIE_NAME = `${PREFIX}:cookie-name`;

const StoredLogin = z.object({
  token: z.string(),
  /** For a login with LATHE_API_TOKEN: tells whether that setting is still the same. */
  seal: z.string().optional(),
});
export type StoredLogin = z.infer<typeof StoredLogin>;

/** The dashboard's logins. An id is a secret, and only its hash is kept. */
export class Logins extends Records {
  /** Browsers share cookies among a host's ports, so each installation needs a name of its own. */
  async cookieName(): Promise<string> {
    const name = await this.redis.get(COOKIE_NAME);
    if (name) return name;
    await this.redis.set(COOKIE_NAME, `lathe_login_${randomBytes(4).toString('hex')}`, 'NX');
    return this.cookieName();
  }

  async begin(id: string, login: StoredLogin): Promise<void> {
    await this.redis.set(keyOf(id), JSON.stringify(login), 'EX', LOGIN_SECONDS);
  }

  async find(id: string): Promise<StoredLogin | undefined> {
    return parseStored(StoredLogin, await this.redis.get(keyOf(id)));
  }

  async end(id: string): Promise<void> {
    await this.redis.del(keyOf(id));
  }
}

function keyOf(id: string): string {
  return `${PREFIX}:login:${sha256(id)}`;
}
