import { z } from 'zod';
import { refuseSecrets } from '../../lib/requests/create/no-secrets.ts';
import type { Api, ApiContext } from './context.ts';

const Signature = z.object({ actor: z.string().nullish(), answered_by: z.string().nullish() });

/** What holds for the query and the `actor` of every route. */
export function tidyRequests(api: Api, context: ApiContext): void {
  // A script's unset variable leaves `?state=`.
  api.addHook('preValidation', async (request) => {
    request.query = Object.fromEntries(
      Object.entries(request.query ?? {}).filter(([, value]) => value !== ''),
    );
  });
  api.addHook('preHandler', async (request) => {
    const { actor, answered_by } =
      Signature.safeParse(request.routeOptions.schema?.body && request.body).data ?? {};
    const onBehalfOf = actor || answered_by;
    if (!onBehalfOf) return;
    await refuseSecrets(context.redactor, actor ? 'actor' : 'answered_by', onBehalfOf);
    request.caller = { ...request.caller, onBehalfOf };
  });
}
