import { Refusal } from '../lib/domain/intent/refusal.ts';
import { answerSkillQuery } from '../lib/features/skills/use-cases/read-skills.ts';
import type { Call, SkillQuery } from '../lib/infra/queue/jobs.ts';
import type { Processor } from '../lib/infra/queue/worker.ts';
import { type Answered, decideTokenAction } from '../lib/requests/approval/by-token.ts';
import { requestDirectTask } from '../lib/requests/create/direct-task.ts';
import { transact } from '../lib/requests/decision.ts';
import { refusalOf } from '../lib/requests/refusal-of.ts';
import { UserError } from '../lib/util/user-error.ts';
import type { WorkerContext } from './context.ts';

type Outcome = Answered & { value?: unknown };

/** Answers the web processes. Someone is waiting, so an error is reported at once and not tried again. */
export function callsProcessor(context: WorkerContext): Processor<'calls'> {
  const { store, log, redactor } = context;

  function refused(err: Error, call: Call): Outcome {
    if (err instanceof UserError)
      return { refusal: new Refusal(isReading(call) ? 'INVALID_STATE' : 'TASK_REFUSED', err.message) };
    const refusal = refusalOf(err);
    if (refusal) return { refusal };
    log.error({ err, kind: call.kind }, 'A call of the API failed');
    return { refusal: new Refusal('INTERNAL_ERROR', 'A worker had a fault. Its log has the cause.') };
  }

  return {
    queue: 'calls',
    concurrency: 4,
    async handle({ job: { id, call } }): Promise<void> {
      await transact(context, async () => {
        if (!(await store.calls.isOpen(id))) return {};
        const { refusal, value, ...decision } = await carryOut(context, call).catch((err: Error) =>
          refused(err, call),
        );
        const reply = refusal
          ? { code: refusal.code, error: await redactor.redact(refusal.message) }
          : { value };
        return { ...decision, along: store.calls.replying(id, reply) };
      });
    },
  };
}

async function carryOut(context: WorkerContext, call: Call): Promise<Outcome> {
  if (isReading(call)) return { value: await answerSkillQuery(context, call) };
  const decision = await (call.kind === 'task'
    ? requestDirectTask(context, call)
    : decideTokenAction(context, call.caller, {
        action: 'retry',
        intentId: call.intentId,
        overrides: call.overrides,
      }));
  return { ...decision, value: decision.updates?.find(({ before }) => !before)?.after.id };
}

function isReading(call: Call): call is SkillQuery {
  return call.kind !== 'task' && call.kind !== 'retry';
}
