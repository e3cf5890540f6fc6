import { z } from 'zod';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import type { Api, ApiContext } from '../context.ts';
import { ById, envelope, envelopeOf, Paging, page, pageOf } from '../schemas/common.ts';
import { DeadLetter } from '../schemas/dead-letters.ts';

const JSON_ESCAPE = /\\(u[\da-fA-F]{4}|["\\/bfnrt])/g;

const tags = ['Operations'];
const config = { role: 'admin' } as const;

export function deadLetterRoutes(api: Api, context: ApiContext): void {
  const { deadLetters } = context.store.jobGroups;

  async function redacted(letter: DeadLetter): Promise<DeadLetter> {
    // An escape in a secret, or before it, would hide it from the redactor.
    const plain = letter.raw.replace(JSON_ESCAPE, (each) => JSON.parse(`"${each}"`));
    return { ...letter, raw: await context.redactor.redact(plain) };
  }

  api.get(
    '/api/dead-letters',
    {
      config,
      schema: {
        summary: 'Jobs that could not be parsed, newest first',
        tags,
        querystring: Paging,
        response: { 200: pageOf(DeadLetter) },
      },
    },
    async ({ query: { limit, cursor } }) => {
      const all = await deadLetters.list();
      const rest = all.slice(all.findIndex(({ id }) => id === cursor) + 1);
      const letters = await Promise.all(rest.slice(0, limit).map(redacted));
      return page(letters, rest.length > limit ? letters.at(-1)?.id : undefined);
    },
  );

  api.delete(
    '/api/dead-letters/:id',
    {
      config,
      schema: {
        summary: 'Drop a dead letter, or put it back',
        tags,
        params: ById,
        querystring: z.object({
          requeue: z
            .stringbool()
            .default(false)
            .describe('Put it at the end of its group, as after an upgrade'),
        }),
        response: { 200: envelopeOf(DeadLetter) },
      },
    },
    async ({ params: { id }, query: { requeue }, caller, log }) => {
      const letter = await deadLetters.remove(id, { requeue });
      if (!letter) throw new Refusal('NOT_FOUND', 'There is no dead letter with that id.');
      log.info({ id, requeue, token: caller.token }, 'Removed a dead letter');
      return envelope(await redacted(letter));
    },
  );
}
