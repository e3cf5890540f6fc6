import { COMMAND_SPECS, specOf } from '../../domain/commands/table.ts';
import { isTask } from '../../domain/intent/intent.ts';
import { move } from '../../domain/intent/lifecycle.ts';
import { isFinished } from '../../domain/intent/states.ts';
import * as replies from '../../domain/messages/replies.ts';
import { defaultPolicy } from '../../domain/policy/policy.ts';
import type { GitHubEvent } from '../../infra/queue/jobs.ts';
import type { Context } from '../context.ts';
import { requestTask } from '../create/request-task.ts';
import { combined, type Decision } from '../decision.ts';
import { type RequestOrigin, reply } from '../origin.ts';
import { readPolicy } from '../read-policy.ts';

const BY_LABEL = 'label';

/** Which command a label stands for, if any. With a broken policy the usual names count, and get its reply. */
export async function commandOfLabel(
  { github, settings }: Context,
  { thread, label }: Extract<GitHubEvent, { kind: 'label' }>,
): Promise<'process' | 'plan' | undefined> {
  const read = await readPolicy(github.repository(thread.repository), settings);
  const { labels } = 'policy' in read ? read.policy : defaultPolicy(settings.agent.defaultRunner);
  const plain = (name: string): string => name.normalize('NFKC').trim().toLowerCase();
  return (['process', 'plan'] as const).find((command) => plain(labels[command]) === plain(label));
}

export async function decideLabel(
  context: Context,
  origin: RequestOrigin,
  command: 'process' | 'plan',
): Promise<Decision> {
  const earlier = (await context.store.intents.ofThread(origin.thread)).filter(isTask).find(
    ({ state, log, payload }) =>
      // Against the control branch, `process` is stored as `harness`.
      !isFinished(state) &&
      log[0]?.reason === BY_LABEL &&
      (specOf(payload.command)?.plan === 'revises') === (COMMAND_SPECS[command].plan === 'revises'),
  );
  const isOutdated =
    earlier?.state === 'awaiting_approval' &&
    earlier.payload.input.subjectDigest !== origin.seen?.subjectDigest;
  if (earlier && !isOutdated) return reply(origin, replies.alreadyAsked(earlier));
  const decision = await requestTask(context, origin, {
    command,
    flags: {},
    instructions: '',
    reason: BY_LABEL,
  });
  if (!earlier || !decision.updates) return decision;
  const after = move(earlier, 'canceled', { ...origin, reason: 'asked again, after an edit' });
  return combined([{ updates: [{ before: earlier, after }] }, decision]);
}
