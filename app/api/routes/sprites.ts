import type { Caller } from '../../../lib/domain/intent/callers.ts';
import type { Operation } from '../../../lib/domain/intent/payload.ts';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import { asReconciled } from '../../../lib/features/fleet/sprite-state.ts';
import { REMOVED } from '../../../lib/features/fleet/tags.ts';
import { submitOperation } from '../../../lib/features/fleet/use-cases/operate.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';
import { ById, envelope, envelopeOf, firstPage, pageOf } from '../schemas/common.ts';
import {
  Deletion,
  Fleet,
  FleetAudit,
  NewSprite,
  type Operated,
  OperatedSprite,
  Reconciliation,
  Sprite,
  SpriteQuery,
  TagChanges,
  Tagged,
} from '../schemas/fleet.ts';
import { Signed } from '../schemas/intents.ts';
import { describeFleet, describeSprite, requireSprite } from '../sprite-lookup.ts';

/** Long enough for the usual operation. A first clone or a setup goes on after the answer. */
const WAIT_MS = 8000;

const route = routesTagged('Fleet');

const SUMMARIES = {
  wake: "Prepare a Sprite's sandbox and, for its repository, the mirror, checkout and setup",
  sleep: 'Stop what a Sprite is waking or executing, and free what it holds',
};

export function spriteRoutes(api: Api, context: ApiContext): void {
  readingRoutes(api, context);
  recordingRoutes(api, context);
  operationRoutes(api, context);
}

function readingRoutes(api: Api, context: ApiContext): void {
  api.get(
    '/api/fleet',
    route('viewer', 'Count the Sprites, and list the workers', { responds: envelopeOf(Fleet) }),
    async () => envelope(await describeFleet(context)),
  );

  api.get(
    '/api/sprites',
    route('viewer', 'List Sprites by name', { querystring: SpriteQuery, responds: pageOf(Sprite) }),
    async ({ query: { status, limit, cursor = '' } }) => {
      const matching = asReconciled(await context.store.workerRegistry.census()).filter(
        ({ name, holding }) => name > cursor && (!status || holding.status === status),
      );
      return firstPage(matching.map(describeSprite), limit);
    },
  );

  api.get(
    '/api/sprites/:id',
    route('viewer', 'Show a Sprite', { params: ById, responds: envelopeOf(Sprite) }),
    async ({ params }) => envelope(await requireSprite(context, params.id)),
  );
}

function recordingRoutes(api: Api, context: ApiContext): void {
  /** Their answers show the result, so there is none to give before it is there. */
  async function record(request: { caller: Caller }, operation: Operation): Promise<Operated> {
    const operated = await operate(context, request, operation);
    if (operated.state === 'completed') return operated;
    throw new Refusal(
      'UNAVAILABLE',
      `No worker has done it yet: ${operated.intent_id} is ${operated.state}.`,
    );
  }

  api.post(
    '/api/sprites',
    route('operator', 'Create a cold Sprite', { body: NewSprite, responds: envelopeOf(OperatedSprite) }),
    async (request) => {
      const { name: sprite, tags: given } = request.body;
      const operated = await record(request, { name: 'create', sprite, tags: changesIn(given ?? {}) });
      return envelope({ ...(await requireSprite(context, sprite)), ...operated });
    },
  );

  api.put(
    '/api/sprites/:id/tags',
    route('operator', "Merge tags into a Sprite's. A null removes one", {
      params: ById,
      body: TagChanges,
      responds: envelopeOf(Tagged),
    }),
    async (request) => {
      const { id } = request.params;
      const operated = await record(request, { name: 'tag', sprite: id, tags: changesIn(request.body.tags) });
      return envelope({ id, tags: (await requireSprite(context, id)).tags, ...operated });
    },
  );
}

function operationRoutes(api: Api, context: ApiContext): void {
  const onSprite = { params: ById, body: Signed };

  for (const name of ['wake', 'sleep'] as const) {
    api.post(
      `/api/sprites/:id/${name}`,
      route('operator', SUMMARIES[name], { ...onSprite, responds: envelopeOf(OperatedSprite) }),
      async (request) => {
        const operated = await operate(context, request, { name, sprite: request.params.id });
        return envelope({ ...(await requireSprite(context, request.params.id)), ...operated });
      },
    );
  }

  api.post(
    '/api/sprites/:id/reconcile',
    route('operator', 'Look at a Sprite now', { ...onSprite, responds: envelopeOf(Reconciliation) }),
    async (request) => {
      const { id } = request.params;
      const operated = await operate(context, request, { name: 'reconcile', sprite: id });
      return envelope({ sprite_id: id, status: 'reconciliation_triggered' as const, ...operated });
    },
  );

  api.post(
    '/api/fleet/audit',
    route('operator', 'Look at every worker and Sprite now', {
      body: Signed,
      responds: envelopeOf(FleetAudit),
    }),
    async (request) =>
      envelope({
        status: 'audit_triggered' as const,
        ...(await operate(context, request, { name: 'reconcile-fleet' })),
      }),
  );

  api.delete(
    '/api/sprites/:id',
    route('operator', 'Ask to delete a Sprite. An admin must approve', {
      ...onSprite,
      response: { 202: envelopeOf(Deletion) },
    }),
    async (request, reply) => {
      const { id } = request.params;
      const operated = await operate(context, request, { name: 'delete', sprite: id });
      return reply
        .code(202)
        .send(envelope({ id, deleted: false, classification: 'dangerous', ...operated } as const));
    },
  );
}

async function operate(
  context: ApiContext,
  { caller }: { caller: Caller },
  operation: Operation,
): Promise<Operated> {
  const { id, state } = await submitOperation(context, caller, operation, WAIT_MS);
  return { intent_id: id, state };
}

function changesIn(given: Record<string, string | null>): Record<string, string> {
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [key, value ?? REMOVED]));
}
