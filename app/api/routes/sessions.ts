import { z } from 'zod';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import { requestOperation, settled } from '../../../lib/features/fleet/use-cases/operate.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';
import { ById, envelope, envelopeOf, Paging, page, pageOf } from '../schemas/common.ts';
import { Signed } from '../schemas/intents.ts';
import { ExecRequest, ServerFrame, Session, SessionWithOutput } from '../schemas/sessions.ts';
import { pageOfSessions, requireSession } from '../session-lookup.ts';
import { openSession } from '../session-open.ts';
import { SessionSocket } from '../session-socket.ts';
import { requireSprite } from '../sprite-lookup.ts';
import { chunksFor, describeSession } from '../views/session.ts';

const route = routesTagged('Sessions');
const END_WAIT_MS = 5000;
const BySession = ById.extend({ sid: z.string() });

export function sessionRoutes(api: Api, context: ApiContext): void {
  const { sessions } = context.store;

  api.post(
    '/api/sprites/:id/exec',
    route('operator', "Run a command in a Sprite's sandbox", {
      params: ById,
      body: ExecRequest,
      response: { 201: envelopeOf(Session) },
    }),
    async ({ caller, params, body }, reply) => {
      const session = await openSession(context, caller, params.id, body);
      return reply.code(201).send(envelope(describeSession(session)));
    },
  );

  api.get(
    '/api/sprites/:id/sessions',
    route('viewer', "A Sprite's sessions, newest first", {
      params: ById,
      querystring: Paging.extend({ status: Session.shape.status.optional() }),
      responds: pageOf(Session),
    }),
    async ({ params, query }) => {
      const ids = await sessions.idsOf(params.id);
      if (ids.length === 0) await requireSprite(context, params.id);
      const found = await pageOfSessions(context, ids, query);
      return page(found.sessions.map(describeSession), found.nextCursor);
    },
  );

  api.get(
    '/api/sprites/:id/sessions/:sid',
    route('viewer', 'A session with its output', {
      params: BySession,
      responds: envelopeOf(SessionWithOutput),
    }),
    async ({ caller, params }) => {
      const session = await requireSession(context, params);
      const output = chunksFor(caller, session, await sessions.output(session.id).read());
      return envelope({ ...describeSession(session), buffer_size: output.length, output });
    },
  );

  api.delete(
    '/api/sprites/:id/sessions/:sid',
    route('operator', "Stop a session's command", {
      params: BySession,
      body: Signed,
      responds: envelopeOf(Session.pick({ session_id: true, status: true })),
    }),
    async ({ caller, params }) => {
      const session = await requireSession(context, params);
      if (!session.ending) {
        const operation = { name: 'end-session', sprite: session.sprite, sessionId: session.id } as const;
        const intent = await requestOperation(context, caller, operation);
        await settled(context, intent.id, END_WAIT_MS);
      }
      return envelope(describeSession(await requireSession(context, params)));
    },
  );

  api.route({
    method: 'GET',
    url: '/api/sprites/:id/sessions/:sid/ws',
    ...route('viewer', 'Follow a session and type into it, over a WebSocket', {
      params: BySession,
      response: { 101: ServerFrame },
    }),
    // Before the upgrade, so that an unknown session is an HTTP error.
    preHandler: async ({ params }) => {
      await requireSession(context, params);
    },
    handler: () => {
      throw new Refusal(
        'INVALID_BODY',
        'This is a WebSocket. For the output so far, GET the path without /ws.',
      );
    },
    wsHandler: (socket, request) => new SessionSocket(context, socket, request).serve(),
  });
}
