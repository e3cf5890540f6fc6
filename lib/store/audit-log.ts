import type { Redis } from 'ioredis';

/** Reads what the ledger has audited. */
export class AuditLog {
  constructor(_redis: Redis) {}
}
