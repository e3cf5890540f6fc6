import { randomUUID } from 'node:crypto';
import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import ipaddr from 'ipaddr.js';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { Guess } from '../../lib/infra/store/guesses.ts';
import type { ApiContext } from './context.ts';

const PROXY_RANGES = ['loopback', 'private', 'uniqueLocal', 'linkLocal', 'carrierGradeNat'];

export class TooManyGuesses extends Refusal {
  readonly seconds: number;

  constructor(seconds: number) {
    super('RATE_LIMITED', `Too many wrong tokens have been tried. Try again in ${seconds} s.`);
    this.seconds = seconds;
  }
}

/** Throws if the sender is past the limit. */
export async function countGuess(
  { store }: ApiContext,
  request: FastifyRequest,
  guess: Omit<Guess, 'client'>,
): Promise<void> {
  const seconds = await store.guesses.count({ ...guess, client: clientOf(request) });
  if (seconds > 0) throw new TooManyGuesses(seconds);
}

/** For pages outside the control plane, which check a secret of their own and answer a wrong one with 403. */
export function withGuessesCounted(context: ApiContext, pages: FastifyPluginAsync): FastifyPluginAsync {
  return async (server) => {
    server.addHook('onSend', async (request, reply, payload) => {
      if (reply.statusCode !== 403) return payload;
      try {
        await countGuess(context, request, { secret: randomUUID(), isRight: false });
        return payload;
      } catch (error) {
        if (!(error instanceof TooManyGuesses)) throw error;
        reply.code(429).header('retry-after', error.seconds).type('text/plain; charset=utf-8');
        return error.message;
      }
    });
    await server.register(pages);
  };
}

/**
 * A peer on a private network is taken for a reverse proxy. Only the hop that it appended is believed,
 * since the sender can make up the others. One IPv6 host has a whole /64.
 */
function clientOf({ ip, headers }: FastifyRequest): string {
  const peer = addressIn(ip);
  const lastHop = headers['x-forwarded-for']?.toString().split(',').at(-1);
  const client = (peer && PROXY_RANGES.includes(peer.range()) && addressIn(lastHop)) || peer;
  return client instanceof ipaddr.IPv6 ? client.parts.slice(0, 4).join(':') : String(client);
}

/** Some proxies add the port. */
function addressIn(text = ''): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  const address = text.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  return ipaddr.isValid(address) ? ipaddr.process(address) : undefined;
}
