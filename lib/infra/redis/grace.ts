import { PREFIX } from './keys.ts';

/** It expires by Redis's clock, so the hosts' clocks need not agree. */
export const heartbeatOf = (worker: string): string => `${PREFIX}:worker:${worker}`;
/** Every heartbeat sets it for half a lease, so it is missing when Redis may have been away. */
export const PULSE = heartbeatOf('any');
export const GRACE = `${PREFIX}:grace`;

/** For scripts: true while silence proves no worker dead. */
export const IN_GRACE = `(redis.call('EXISTS', '${PULSE}') == 0 or redis.call('EXISTS', '${GRACE}') == 1)`;
