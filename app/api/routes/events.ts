import { setMaxListeners } from 'node:events';
import { finished, Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { STREAM_ID } from '../../../lib/infra/redis/stream.ts';
import { pause } from '../../../lib/util/repeat.ts';
import { identify } from '../access.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';

/** Often enough that no proxy takes the stream for dead, and that a revoked token soon loses it. */
const HEARTBEAT_MS = 5000;

const route = routesTagged('Operations');

const Resumption = z.looseObject({
  'last-event-id': z.string().regex(STREAM_ID, "must be an event's id").optional(),
});

export function eventRoutes(api: Api, context: ApiContext): void {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  api.addHook('preClose', async () => closing.abort());

  api.get(
    '/api/events',
    {
      exposeHeadRoute: false,
      ...route('viewer', 'Server-sent events that say what has changed', { headers: Resumption }),
    },
    async (request, reply) => {
      const after = request.headers['last-event-id'] ?? (await context.store.feed.lastId());
      const gone = new AbortController();
      const leave = (): void => {
        closing.signal.removeEventListener('abort', leave);
        gone.abort();
      };
      closing.signal.addEventListener('abort', leave);
      if (closing.signal.aborted) leave();
      // Unlike a `close` listener, this also tells of a client that has left already.
      finished(reply.raw, leave);
      reply.type('text/event-stream').header('x-accel-buffering', 'no').header('connection', 'close');
      return Readable.from(eventsAfter(context, request, after, gone.signal));
    },
  );
}

async function* eventsAfter(
  context: ApiContext,
  request: FastifyRequest,
  after: string,
  gone: AbortSignal,
): AsyncGenerator<string> {
  let last = after;
  yield `retry: 1000\nid: ${last}\n\n`;
  while (!gone.aborted && (await identify(context, request))) {
    const heartbeat = new AbortController();
    void pause(HEARTBEAT_MS, gone).then(() => heartbeat.abort());
    for await (const { id, value } of context.store.feed.follow(last, heartbeat.signal)) {
      last = id;
      yield `id: ${id}\nevent: ${value.kind}\ndata: ${JSON.stringify(value)}\n\n`;
    }
    yield ':\n\n';
  }
}
