import pLimit from 'p-limit';
import { z } from 'zod';
import {
  type Intent,
  isTask,
  type Run as StoredRun,
  type TaskIntent,
} from '../../../lib/domain/intent/intent.ts';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import { runStatusOf } from '../../../lib/domain/intent/run-status.ts';
import { Download } from '../../../lib/domain/outcome/report.ts';
import { STREAM_ID } from '../../../lib/infra/redis/stream.ts';
import { controlByToken } from '../../../lib/requests/approval/by-token.ts';
import { liveFacts } from '../../../lib/requests/reporting/live.ts';
import { recall, recallDiff } from '../../../lib/task/pipeline/progress.ts';
import type { Api, ApiContext } from '../context.ts';
import { openDownload } from '../download.ts';
import { badCursor, listIntents } from '../listing.ts';
import { routesTagged } from '../route-options.ts';
import { ById, envelope, envelopeOf, firstPage, Paging, page, pageOf } from '../schemas/common.ts';
import { Answer, Run, RunDiff, RunEvent, RunQuery, RunVerification } from '../schemas/runs.ts';
import { runOf } from '../views/run.ts';
import { questionOf } from '../views/run-ending.ts';
import { diffOf, verificationOf, type WorkSoFar } from '../views/run-work.ts';

type RunIntent = TaskIntent & { run: StoredRun };

const route = routesTagged('Runs');

export function runRoutes(api: Api, context: ApiContext): void {
  const { store } = context;
  // Making a download holds the run's whole work in memory.
  const oneAtATime = pLimit(1);

  api.get(
    '/api/runs',
    route('viewer', 'List runs, newest first', { querystring: RunQuery, responds: pageOf(Run) }),
    async ({ query }) => {
      const { intents, nextCursor } = await findRuns(context, query);
      const runs = intents.filter(hasRun).map((intent) => describe(context, intent));
      return page(await Promise.all(runs), nextCursor);
    },
  );

  api.get(
    '/api/runs/:id',
    route('viewer', 'A run, with its receipt', { params: ById, responds: envelopeOf(Run) }),
    async ({ params }) => envelope(await describe(context, await requireRun(context, params.id))),
  );

  api.get(
    '/api/runs/:id/events',
    route('viewer', 'What the agent has said and done, oldest first', {
      params: ById,
      querystring: Paging,
      responds: pageOf(RunEvent),
    }),
    async ({ params, query: { cursor, limit } }) => {
      const { run } = await requireRun(context, params.id);
      if (cursor && !STREAM_ID.test(cursor)) throw badCursor();
      const entries = await store.transcript(run.id).read(cursor || undefined, limit + 1);
      const events = entries.map(({ id, at, value }) => ({ id, timestamp: at.toISOString(), ...value }));
      return firstPage(events, limit);
    },
  );

  api.get(
    '/api/runs/:id/diff',
    route('viewer', "The agent's change", { params: ById, responds: envelopeOf(RunDiff) }),
    async ({ params }) => {
      const { run } = await requireRun(context, params.id);
      return envelope(diffOf(await workOf(context, run), await recallDiff(store.journal(run))));
    },
  );

  api.get(
    '/api/runs/:id/downloads/:name',
    // Unlike all that a viewer reads, these are not redacted.
    route('operator', 'A file that stays with the run, and is on no branch', {
      params: ById.extend({ name: Download }),
      produces: ['application/octet-stream'],
      responds: z.unknown().describe("The file's bytes"),
    }),
    async ({ params: { id, name } }, reply) => {
      const { run } = await requireRun(context, id);
      const content = await oneAtATime(() => openDownload(context, run, name));
      return reply
        .type('application/octet-stream')
        .header('content-disposition', `attachment; filename="${run.id}-${name}"`)
        .send(content);
    },
  );

  api.get(
    '/api/runs/:id/verification',
    route('viewer', 'What Lathe saw when it ran the checks', {
      params: ById,
      responds: envelopeOf(RunVerification),
    }),
    async ({ params }) => {
      const { run, state } = await requireRun(context, params.id);
      return envelope(verificationOf(await workOf(context, run), state === 'running'));
    },
  );

  api.post(
    '/api/runs/:id/answer',
    route('operator', "Answer the agent's question", {
      params: ById,
      body: Answer,
      responds: envelopeOf(Run),
    }),
    async (request) => {
      const { params, body } = request;
      const intent = await requireRun(context, params.id);
      const given = { text: answerText(intent, body), questionId: body.question_id || undefined };
      await controlByToken(context, request.caller, { action: 'answer', intentId: intent.id, ...given });
      return envelope(await describe(context, await requireRun(context, params.id)));
    },
  );
}

function hasRun(intent: Intent | undefined): intent is RunIntent {
  return intent?.run !== undefined && isTask(intent);
}

async function requireRun({ store }: ApiContext, runId: string): Promise<RunIntent> {
  const id = await store.intentIndex.intentOfRun(runId);
  const intent = id ? await store.intents.get(id) : undefined;
  if (!hasRun(intent)) throw new Refusal('RUN_NOT_FOUND', 'No run has this id.');
  return intent;
}

async function findRuns(
  context: ApiContext,
  query: z.infer<typeof RunQuery>,
): ReturnType<typeof listIntents> {
  const { intent_id: id, status, sprite_name: sprite } = query;
  if (!id) return listIntents(context, { collection: 'runs', facets: { status, sprite } }, query);
  const intent = await context.store.intents.find(id);
  const matches =
    hasRun(intent) &&
    (!status || runStatusOf(intent) === status) &&
    (!sprite || intent.run.sprite === sprite);
  return { intents: matches ? [intent] : [] };
}

async function describe(context: ApiContext, intent: RunIntent): Promise<Run> {
  const { run, state } = intent;
  const progress = state === 'running' ? (await liveFacts(context, intent)).progress : undefined;
  const spending = progress?.spending ?? run.report?.spending ?? (await context.store.spending(run.id));
  return runOf({ intent, run, spending, step: progress?.step });
}

async function workOf({ store }: ApiContext, run: StoredRun): Promise<WorkSoFar> {
  const journal = store.journal(run);
  return (
    run.report ?? { ...(await recall(journal, 'work')), verification: await recall(journal, 'verification') }
  );
}

function answerText(
  intent: Intent,
  { question_id: id, selected_choice: choice, free_text: text }: z.infer<typeof Answer>,
): string {
  const open = questionOf(intent);
  // An answer to another question is refused as that, whatever it says.
  const question = !id || id === open?.id ? open : null;
  if (question && !choice && !text)
    throw new Refusal('MISSING_FIELD', 'selected_choice or free_text is required.');
  if (question && choice && !question.choices.some((offered) => offered.trim() === choice))
    throw new Refusal(
      'INVALID_FIELD',
      "selected_choice: is not one of the question's choices. Use free_text.",
    );
  return [choice, text].filter(Boolean).join('\n\n');
}
