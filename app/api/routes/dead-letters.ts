import { z } from 'zod';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import { DeadLetter } from '../../../lib/infra/queue/dead-letters.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';
import { ById, envelope, envelopeOf, firstPage, Paging, pageOf } from '../schemas/common.ts';

const JSON_ESCAPE = /\\(u[\da-fA-F]{4}|["\\/bfnrt])/g;

const Removal = z.object({
  requeue: z.stringbool().default(false).describe('Put it back at the end of its group'),
});

const route = routesTagged('Operations');

export function deadLetterRoutes(api: Api, context: ApiContext): void {
  async function redacted(letter: DeadLetter): Promise<DeadLetter> {
    // An escape in a secret, or before it, would hide it from the redactor.
    const plain = letter.raw.replace(JSON_ESCAPE, (each) => JSON.parse(`"${each}"`));
    return { ...letter, raw: await context.redactor.redact(plain) };
  }

  api.get(
    '/api/dead-letters',
    route('admin', 'Jobs that could not be parsed, newest first', {
      querystring: Paging,
      responds: pageOf(DeadLetter),
    }),
    async ({ query: { limit, cursor } }) => {
      const all = await context.store.jobGroups.deadLetters.list();
      const rest = all.slice(all.findIndex(({ id }) => id === cursor) + 1);
      return firstPage(await Promise.all(rest.slice(0, limit + 1).map(redacted)), limit);
    },
  );

  api.delete(
    '/api/dead-letters/:id',
    route('admin', 'Drop a dead letter, or put it back', {
      params: ById,
      querystring: Removal,
      responds: envelopeOf(DeadLetter),
    }),
    async ({ params: { id }, query, caller, log }) => {
      const letter = await context.store.jobGroups.deadLetters.remove(id, query);
      if (!letter) throw new Refusal('NOT_FOUND', 'There is no dead letter with that id.');
      log.info({ id, ...query, token: caller.token }, 'Removed a dead letter');
      return envelope(await redacted(letter));
    },
  );
}
