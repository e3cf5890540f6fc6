import { z } from 'zod';
import { REFUSAL_CODES, Refusal } from '../../lib/domain/intent/refusal.ts';
import { requireWorker } from '../../lib/features/fleet/use-cases/operate.ts';
import type { Call } from '../../lib/infra/queue/jobs.ts';
import type { ApiContext } from './context.ts';

const WAIT_SECONDS = 55;

export async function askWorker<T>(context: ApiContext, call: Call, answer: z.ZodType<T>): Promise<T> {
  await requireWorker(context);
  const reply = await context.store.calls.ask(call, WAIT_SECONDS * 1000);
  if (!reply)
    throw new Refusal('UNAVAILABLE', `No worker answered in ${WAIT_SECONDS} seconds, so nothing was done.`);
  if ('code' in reply) throw new Refusal(z.enum(REFUSAL_CODES).parse(reply.code), reply.error);
  return answer.parse(reply.value);
}
