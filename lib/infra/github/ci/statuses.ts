import { z } from 'zod';
import type { FailedCheck } from '../github.ts';
import { Text } from '../http/answers.ts';
import { FORBIDDEN, NOT_FOUND, parseAnswer, unless } from '../http/errors.ts';
import type { Scope } from '../scope.ts';

const Status = z.object({ context: z.string(), state: z.string(), description: Text, target_url: Text });
const Combined = z.object({ total_count: z.int(), statuses: z.array(Status) });

/** The contexts whose newest status is a failure. A status has no log, only a line and a link. */
export async function failedStatuses(
  { call, list }: Scope,
  ref: string,
): Promise<{ checks: FailedCheck[]; leftOut: string[] }> {
  const answer = await call(({ rest }) =>
    unless([FORBIDDEN, NOT_FOUND], rest.repos.getCombinedStatusForRef({ ...list, ref })),
  );
  if (!answer)
    return { checks: [], leftOut: ['any failed commit status, for lack of the permission statuses: read'] };
  const { total_count, statuses } = parseAnswer(Combined, answer);
  const checks = statuses
    .filter(({ state }) => state === 'failure' || state === 'error')
    .map(({ context, state, description, target_url }) => ({
      name: context,
      summary: [`${state}: ${description || 'no description'}`, target_url].filter(Boolean).join('\n'),
      leftOut: target_url ? ['its log, which is not on GitHub'] : [],
    }));
  const leftOut =
    total_count > statuses.length ? [`any commit status after the first ${statuses.length}`] : [];
  return { checks, leftOut };
}
