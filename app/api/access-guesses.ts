import { randomUUID } from 'node:crypto';
import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import { Refusal } from '../../lib/intent/refusal.ts';
import type { Guess } from '../../lib/store/guesses.ts';
import type { ApiContext } from './context.ts';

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
 * Tells apart those behind one reverse proxy, with no list of trusted ones. Whoever forges the header
 * becomes another stranger, and never somebody else: the address, or what the proxy appends, is still theirs.
 */
function clientOf({ ip, headers }: FastifyRequest): string {
  return `${headers['x-forwarded-for'] ?? ''} ${ip}`;
}
