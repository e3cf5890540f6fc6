import { randomBytes } from 'node:crypto';

const PREFIX = 'lathe_token_';
const RANDOM_BYTES = 24;

/** Has no word boundaries, so that it also finds a secret that is glued to other text. */
export const TOKEN_SECRET: RegExp = new RegExp(`${PREFIX}[0-9a-f]{${2 * RANDOM_BYTES}}`, 'g');

/** Only its hash is kept, so its form is all that the redactor can know it by. */
export function newTokenSecret(): string {
  return PREFIX + randomBytes(RANDOM_BYTES).toString('hex');
}
