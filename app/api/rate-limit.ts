import rateLimit from '@fastify/rate-limit';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { Api, ApiContext } from './context.ts';

/** Counts a request, and refuses it if its sender has made too many this minute. */
type Throttle = (request: FastifyRequest, reply: FastifyReply) => Promise<void>;

/**
 * Each token has a count of its own, and those who have none are counted by address. So a stranger
 * behind the same reverse proxy uses up nothing of a token's.
 */
export async function createThrottle(api: Api, { settings }: ApiContext): Promise<Throttle> {
  const max = settings.apiRequestsPerMinute;
  await api.register(rateLimit, { global: false });
  const count = api.createRateLimit({
    max,
    timeWindow: 60_000,
    keyGenerator: ({ caller, ip }) => (caller ? `token ${caller.token}` : `address ${ip}`),
  });
  return async (request, reply) => {
    const counted = await count(request);
    if (counted.isAllowed || !counted.isExceeded) return;
    reply.header('retry-after', counted.ttlInSeconds);
    throw new Refusal(
      'RATE_LIMITED',
      `That is more than ${max} requests in a minute. Try again in ${counted.ttlInSeconds} s.`,
    );
  };
}
