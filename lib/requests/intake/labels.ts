import { COMMAND_SPECS, specOf, type TaskCommand } from '../../domain/commands/table.ts';
import { isTask, type SubjectIntent } from '../../domain/intent/intent.ts';
import { move } from '../../domain/intent/lifecycle.ts';
import { isFinished } from '../../domain/intent/states.ts';
import { alreadyAsked } from '../../domain/messages/replies.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { Decision, Update } from '../decision.ts';
import { deny } from '../origin.ts';
import { type GitHubOrigin, reply, turnAway } from './answers.ts';

export const BY_LABEL = 'label';

/** Which command a label stands for, if any. */
export function commandOfLabel(label: string, { labels }: Policy): TaskCommand | undefined {
  const plain = (name: string): string => name.normalize('NFKC').trim().toLowerCase();
  return (['process', 'plan'] as const).find((command) => plain(labels[command]) === plain(label));
}

/** What a label's new request would replace, or what happens instead of one. */
export function screenLabel(
  origin: GitHubOrigin,
  {
    command,
    isStillThere,
    intents,
  }: { command: TaskCommand; isStillThere: boolean; intents: SubjectIntent[] },
): { replaced: Update[] } | Decision {
  const { by, seen, at } = origin;
  if (by.role === 'none') return turnAway(origin, command);
  if (!isStillThere) return deny(origin, { attempted: command, reason: 'the label was removed' });
  const before = intents.filter(isTask).find(
    ({ state, log, payload }) =>
      // Against the control branch, `process` is stored as `harness`.
      !isFinished(state) &&
      log[0]?.reason === BY_LABEL &&
      (specOf(payload.command)?.plan === 'revises') === (COMMAND_SPECS[command].plan === 'revises'),
  );
  if (!before) return { replaced: [] };
  if (before.state !== 'awaiting_approval' || before.payload.input.subjectDigest === seen?.subjectDigest)
    return reply(origin, alreadyAsked(before));
  const after = move(before, 'canceled', { ...by, at, reason: 'asked again, after an edit' });
  return { replaced: [{ before, after }] };
}
