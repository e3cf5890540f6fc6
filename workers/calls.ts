import { UserError } from '../lib/config/user-error.ts';
import { readSkills, type Skill } from '../lib/harness/skills.ts';
import { Refusal } from '../lib/intent/refusal.ts';
import { type Answered, decideOrder } from '../lib/requests/by-token.ts';
import { transact } from '../lib/requests/decision.ts';
import { locateRepository, requestDirectTask } from '../lib/requests/direct-task.ts';
import { readPolicy } from '../lib/requests/read-policy.ts';
import { refusalOf } from '../lib/requests/refusal-of.ts';
import type { Call } from '../lib/store/jobs.ts';
import type { WorkerContext } from './context.ts';
import type { Processor } from './lane-worker.ts';

type Outcome = Answered & { value?: unknown };

/** Answers the web processes. Someone is waiting, so a fault is told at once and not tried again. */
export function callsProcessor(context: WorkerContext): Processor<'calls'> {
  const { store, log, redactor } = context;

  function refused(err: Error, { kind }: Call): Outcome {
    if (err instanceof UserError)
      return { refusal: new Refusal(kind === 'skills' ? 'INVALID_STATE' : 'TASK_REFUSED', err.message) };
    const known = refusalOf(err);
    if (!known) log.error({ err, kind }, 'A call of the API failed');
    return {
      refusal: known ?? new Refusal('INTERNAL_ERROR', 'A worker had a fault. Its log has the cause.'),
    };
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
  if (call.kind === 'skills') return { value: await skillsOf(context, call.repo) };
  const decision = await (call.kind === 'task'
    ? requestDirectTask(context, call)
    : decideOrder(context, call.caller, { action: 'retry', intentId: call.intentId }));
  return { ...decision, value: decision.updates?.find(({ before }) => !before)?.after.id };
}

async function skillsOf(context: WorkerContext, repo: string): Promise<Skill[]> {
  const repository = await locateRepository(context, repo);
  const client = context.github.repository(repository);
  const read = await readPolicy(client, context.settings);
  if ('problem' in read) throw new UserError(read.problem);
  const { branch } = read.policy.archive;
  const controlSha = await client.branchHead(branch);
  if (!controlSha) return [];
  const remote = { url: (await client.describe()).cloneUrl, token: client.mintGitToken };
  const { mirrors } = context.site;
  return mirrors.keeping(repository.id, async () => {
    const { mirror } = await mirrors.of(repository.id, remote);
    await mirror.obtain(controlSha, `refs/heads/${branch}`);
    return readSkills(mirror, controlSha);
  });
}
