import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Settings } from '../../util/settings/settings.ts';

const ALGORITHM = 'aes-256-gcm';
const [KEY_BYTES, NONCE_BYTES, TAG_BYTES] = [32, 12, 16];

/** Whose a secret is. A value that is copied to another place in Redis cannot be decrypted there. */
export interface Binding {
  repositoryId: number;
  ownerId: number;
  name: string;
}

/** The first encrypts, and any may decrypt. */
export function keysOf({ secretsKey, app }: Pick<Settings, 'secretsKey' | 'app'>): Buffer[] {
  return [secretsKey, app?.privateKey].flatMap((material) => (material ? keyFrom(material) : []));
}

export function keyFrom(material: string): Buffer {
  return Buffer.from(hkdfSync('sha256', material, '', 'lathe secrets', KEY_BYTES));
}

/** The nonce, the tag and the encrypted value, in base64. */
export function encrypt(key: Buffer, binding: Binding, value: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(ALGORITHM, key, nonce).setAAD(bytesOf(binding));
  const encrypted = Buffer.concat([cipher.update(value), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString('base64');
}

/** Undefined under other keys, or if anything was changed. */
export function decrypt(keys: Buffer[], binding: Binding, stored: string): string | undefined {
  const bytes = Buffer.from(stored, 'base64');
  const [nonce, rest] = [bytes.subarray(0, NONCE_BYTES), bytes.subarray(NONCE_BYTES)];
  for (const key of keys) {
    try {
      const decipher = createDecipheriv(ALGORITHM, key, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(bytesOf(binding)).setAuthTag(rest.subarray(0, TAG_BYTES));
      return Buffer.concat([decipher.update(rest.subarray(TAG_BYTES)), decipher.final()]).toString();
    } catch {
      // The next key may fit.
    }
  }
  return undefined;
}

function bytesOf({ repositoryId, ownerId, name }: Binding): Buffer {
  return Buffer.from(JSON.stringify([repositoryId, ownerId, name]));
}
