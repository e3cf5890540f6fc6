import type { Redis } from 'ioredis';
import { SETTINGS_TOKEN, type TokenRole } from '../intent/callers.ts';
import type { Ledger } from './ledger.ts';

/** The API's tokens. */
export class Tokens {
  constructor(_redis: Redis, _ledger: Ledger) {}

  /** Undefined for a token that is revoked, or never was. */
  async roleOf(name: string): Promise<TokenRole | undefined> {
    return name === SETTINGS_TOKEN ? 'admin' : undefined;
  }
}
