import { z } from 'zod';
import { normalise } from '../../../lib/domain/commands/markdown-ranges.ts';
import type { Intent } from '../../../lib/domain/intent/intent.ts';
import type { FreeFormPayload } from '../../../lib/domain/intent/payload.ts';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import { cut } from '../../../lib/domain/messages/text/markdown.ts';
import { MessageRecord, recordOf } from '../../../lib/domain/steering/message.ts';
import { controlByToken, requireIntent } from '../../../lib/requests/approval/by-token.ts';
import { proposeFreeForm } from '../../../lib/requests/create/free-form.ts';
import { wholeHeldDiff } from '../../../lib/requests/reporting/live.ts';
import { redactedData } from '../../../lib/util/redact/data.ts';
import { askWorker } from '../ask-worker.ts';
import type { Api, ApiContext } from '../context.ts';
import { listIntents } from '../listing.ts';
import { routesTagged } from '../route-options.ts';
import { ById, envelope, envelopeOf, page, pageOf } from '../schemas/common.ts';
import {
  CONTROL_ROUTES,
  IntentBrief,
  IntentDetail,
  IntentQuery,
  NewMessage,
  Proposal,
  Retry,
} from '../schemas/intents.ts';
import { spriteNamedBy } from '../views/effects.ts';
import { briefOf } from '../views/intent-brief.ts';
import { detailOf } from '../views/intent-detail.ts';

const ERROR_BYTES = 4000;
const route = routesTagged('Intents');
const responds = envelopeOf(IntentBrief);

export function intentRoutes(api: Api, context: ApiContext): void {
  api.get(
    '/api/intents',
    route('viewer', 'List Intents, newest first', {
      querystring: IntentQuery,
      responds: pageOf(IntentBrief),
    }),
    async ({ query }) => {
      const facets = { kind: query.kind, state: query.state, source: query.source_type };
      const { intents, nextCursor } = await listIntents(context, { collection: 'intents', facets }, query);
      return page(intents.map(briefOf), nextCursor);
    },
  );

  api.post(
    '/api/intents',
    route('operator', 'Propose something that you will carry out yourself', { body: Proposal, responds }),
    async ({ caller, body }) => envelope(briefOf(await proposeFreeForm(context, caller, payloadOf(body)))),
  );

  api.get(
    '/api/intents/:id',
    route('viewer', 'An Intent, with its transition log', {
      params: ById,
      responds: envelopeOf(IntentDetail),
    }),
    async ({ params, caller }) => {
      const intent = await requireIntent(context, params.id);
      const named = spriteNamedBy(intent);
      const namesake = named && (await context.store.workerRegistry.read(named.sprite)).sprite;
      return envelope(detailOf(intent, caller, { diff: await wholeHeldDiff(context, intent), namesake }));
    },
  );

  api.get(
    '/api/intents/:id/images/:name',
    route('viewer', "An image in a task's frozen input", { params: ById.extend({ name: z.string() }) }),
    async ({ params: { id, name } }, reply) => {
      const images = await context.store.attachments.images((await requireIntent(context, id)).id);
      if (!Object.hasOwn(images, name))
        throw new Refusal('NOT_FOUND', 'The Intent has no such image, or it has expired.');
      // The extension is Lathe's own, from the bytes.
      return reply.type(`image/${name.split('.').at(-1)?.replace('jpg', 'jpeg')}`).send(images[name]);
    },
  );

  api.get(
    '/api/intents/:id/context/:name',
    route('viewer', "A file of a task's frozen context", { params: ById.extend({ name: z.string() }) }),
    async ({ params: { id, name } }, reply) => {
      const files = await context.store.attachments.contextFiles((await requireIntent(context, id)).id);
      const text = files[`context/${name}`];
      if (text === undefined)
        throw new Refusal('NOT_FOUND', 'The Intent has no such file, or it has expired.');
      return reply.type('text/plain; charset=utf-8').send(text);
    },
  );

  for (const { action, summary, body } of CONTROL_ROUTES) {
    api.post(
      `/api/intents/:id/${action}`,
      route('operator', summary, { params: ById, body, responds }),
      async (request) => {
        const { reason, publish_reason, output, error } = request.body;
        const isReasonPublic = publish_reason || undefined;
        const hasResult = action === 'complete' || action === 'fail';
        const result = hasResult ? await resultOf(context, output, error) : undefined;
        const asked = { action, intentId: request.params.id, text: reason ?? '', isReasonPublic, result };
        return envelope(briefOf(await controlByToken(context, request.caller, asked)));
      },
    );
  }

  api.post(
    '/api/intents/:id/steer',
    route('operator', "Give a message to a task's agent. Gives the task's messages", {
      params: ById,
      body: NewMessage,
      responds: envelopeOf(z.array(MessageRecord)),
    }),
    async ({ caller, params, body }) => {
      const text = normalise(body.text).trim();
      if (!text) throw new Refusal('MISSING_FIELD', 'text is required.');
      const asked = { action: 'steer', intentId: params.id, text } as const;
      const { messages = [] } = await controlByToken(context, caller, asked);
      return envelope(messages.map(recordOf));
    },
  );

  api.post(
    '/api/intents/:id/retry',
    route('operator', 'Ask for a finished task again. Gives the new Intent', {
      params: ById,
      body: Retry,
      responds,
    }),
    async (request) => {
      const { id: intentId } = await requireIntent(context, request.params.id);
      const { fresh, budget_usd: budgetUsd } = request.body;
      const overrides = { ...(fresh && { fresh }), ...(budgetUsd && { budgetUsd }) };
      const id = await askWorker(
        context,
        { kind: 'retry', caller: request.caller, intentId, overrides },
        z.string(),
      );
      return envelope(briefOf(await context.store.intents.get(id)));
    },
  );
}

function payloadOf({
  kind,
  source,
  summary,
  payload,
  ...effects
}: z.infer<typeof Proposal>): FreeFormPayload {
  return {
    type: 'free-form',
    kind,
    source,
    summary: summary ?? '',
    details: payload ?? {},
    affectedResources: effects.affected_resources ?? [],
    expectedSideEffects: effects.expected_side_effects ?? [],
    rollbackStrategy: effects.rollback_strategy || undefined,
  };
}

/** The work has been done, so nothing in its result is a reason to refuse it. */
async function resultOf(
  { redactor }: ApiContext,
  output: unknown,
  error: string | null | undefined,
): Promise<Intent['result']> {
  const result = await redactedData(redactor, { output, error });
  return { output: result.output, error: result.error ? cut(result.error, ERROR_BYTES) : undefined };
}
