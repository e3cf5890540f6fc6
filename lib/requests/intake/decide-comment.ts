import { isDeepStrictEqual } from 'node:util';
import type { Command, Parsed } from '../../domain/commands/command.ts';
import { CONTROL_SPECS, type ControlCommand } from '../../domain/commands/control.ts';
import { isTask, type SubjectIntent, type TaskIntent } from '../../domain/intent/intent.ts';
import { isBeforeRequest } from '../../domain/intent/lateness.ts';
import { byLastChange } from '../../domain/intent/lifecycle.ts';
import { nameThePatch } from '../../domain/messages/refusals.ts';
import * as replies from '../../domain/messages/replies.ts';
import { hasOwnAgent } from '../../domain/steering/obstacle.ts';
import type { Decision } from '../decision.ts';
import { deny } from '../origin.ts';
import { type GitHubOrigin, reply, turnAway } from './answers.ts';

/** The command to carry out, or what happens instead. `present` is what the comment holds now. */
export function screenComment(
  origin: GitHubOrigin,
  parsed: Parsed<Command>,
  present: Parsed<Command> | 'deleted' | undefined,
): { ok: Command } | Decision {
  // It asked for nothing, so there is nothing to deny, and only a writer has use for a hint.
  if ('mistake' in parsed && parsed.mistake.kind === 'near-miss') {
    const stands = origin.by.role !== 'none' && isDeepStrictEqual(present, parsed);
    return stands ? reply(origin, replies.mistakeText(parsed.mistake)) : {};
  }
  const attempted = 'ok' in parsed ? parsed.ok.name : 'a mistyped command';
  if (origin.by.role === 'none') return turnAway(origin, attempted);
  // Whoever took a command back gets no reply.
  if (present === 'deleted') return deny(origin, { attempted, reason: 'the comment was deleted' });
  // Whoever has write access can edit anyone's comment, so the new text is not the writer's command either.
  if (!isDeepStrictEqual(present, parsed)) {
    const denial = deny(origin, { attempted, reason: 'the comment was edited' });
    return present ? { ...denial, ...reply(origin, replies.EDITED_BEFORE_READ) } : denial;
  }
  return 'ok' in parsed ? parsed : reply(origin, replies.mistakeText(parsed.mistake));
}

/** Which of a thread's Intents, oldest first, a comment means. A string is the reply when that is unclear. */
export function targetsOf(
  { name, intentId }: { name: ControlCommand; intentId?: string },
  writtenAt: string | undefined,
  all: SubjectIntent[],
): SubjectIntent[] | string {
  if (intentId) {
    const named = all.filter(({ id }) => id === intentId);
    return named.length > 0 ? named : replies.noSuchRequest(intentId);
  }
  const known = all.filter((intent) => !isBeforeRequest(writtenAt, intent));
  if (known.length === 0) return replies.nothingTo(name);
  const { from, means } = CONTROL_SPECS[name];
  const tasks = known.filter(isTask);
  const candidates: SubjectIntent[] = {
    'the-one-that-waits': known,
    'every-task': tasks,
    'the-latest-task': [],
    'the-one-at-work': atWork(tasks),
  }[means];
  const fitting = candidates.filter(({ state }) => from.includes(state));
  // With none that fits, the one that changed last is meant, and the refusal can say what became of it.
  if (!fitting[0]) return byLastChange(tasks).slice(-1);
  if (means !== 'every-task' && fitting.length > 1) return replies.whichRequest(name, fitting);
  // A late or doubled approval of the task must not pass for one of its patch.
  return name === 'approve' && !isTask(fitting[0]) ? nameThePatch(fitting[0].id) : fitting;
}

/** The one that is running, or else those that wait for their turn. */
function atWork(tasks: TaskIntent[]): TaskIntent[] {
  const steerable = tasks.filter(({ payload }) => hasOwnAgent(payload.command));
  const running = steerable.filter(({ state }) => state === 'running');
  return running.length > 0 ? running : steerable;
}
