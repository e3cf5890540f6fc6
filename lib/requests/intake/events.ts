import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Command } from '../../domain/commands/command.ts';
import { hasSubject, type SubjectIntent, type Thread } from '../../domain/intent/intent.ts';
import { isBeforeRequest } from '../../domain/intent/lateness.ts';
import * as replies from '../../domain/messages/replies.ts';
import { EDITED_BEFORE_READ } from '../../domain/messages/withdrawn.ts';
import type { GitHubEvent } from '../../infra/queue/jobs.ts';
import { type ReviewJob, reviewGroupOf } from '../../infra/queue/review-job.ts';
import { answer, approveByReview } from '../approval/approve.ts';
import { steer } from '../approval/steer.ts';
import type { Context } from '../context.ts';
import { requestTask } from '../create/request-task.ts';
import { combined, type Decision } from '../decision.ts';
import { type RequestOrigin, refuse, reply } from '../origin.ts';
import { followSubject } from '../subject.ts';
import { commandOfLabel, decideLabel } from './labels.ts';
import { targetsOf } from './targets.ts';
import { isStillLabelled, presentText } from './withdrawn.ts';

type Event<Kind> = Extract<GitHubEvent, { kind: Kind }>;
type Click = Event<'button' | 'suite-rerun'>;

/** Characters. A long comment can be made to take the Markdown parser seconds. */
const READ_OF_STRANGERS = 4000;

/** What follows from an event. Deciding changes no Intent, so it is safe to repeat. */
export async function decideEvent(context: Context, event: GitHubEvent): Promise<Decision> {
  switch (event.kind) {
    case 'comment':
      return decideComment(context, event);
    case 'label': {
      const command = await commandOfLabel(context, event);
      if (!command) return {};
      const origin = await originOf(context, event, `label-${randomUUID()}`);
      if (origin.role === 'none') return turnAway(origin, command);
      return (await isStillLabelled(context, event))
        ? decideLabel(context, origin, command)
        : passOver(origin, command, 'the label was removed');
    }
    case 'independent-review':
      return lookAtReviews(event);
    case 'approving-review':
      return approveByReview(context, event);
    case 'subject-changed': {
      const { thread, hasNewCode, fate } = event;
      if (fate) await context.store.stats.noteFate(thread, fate, context.now());
      return {
        ...(await followSubject(context, thread)),
        reports: hasNewCode ? [{ kind: 'policy-check', thread }] : [],
        jobs:
          fate === 'merged'
            ? [
                {
                  queue: 'learning',
                  group: `harvest-${thread.repository.id}`,
                  job: { kind: 'harvest', thread },
                },
              ]
            : [],
      };
    }
    default:
      return decideClick(context, event);
  }
}

/** For an event that could not be handled. Whoever wrote a command or pressed a button is owed an answer. */
export async function apologise(context: Context, event: GitHubEvent, reason: string): Promise<Decision> {
  if (!('actor' in event) || event.kind === 'approving-review') return {};
  if (event.kind === 'label' && !/lathe/i.test(event.label)) return {};
  const thread = 'thread' in event ? event.thread : (await clicked(context, event))?.thread;
  const text = replies.couldNotHandle(event.actor, reason);
  return thread ? { reports: [{ kind: 'reply', thread, key: `fault-${randomUUID()}`, text }] } : {};
}

async function decideComment(context: Context, event: Event<'comment'>): Promise<Decision> {
  const { origin: comment, body } = event;
  const origin = { ...(await originOf(context, event, `reply-${comment.kind}-${comment.id}`)), comment };
  const isStranger = origin.role === 'none';
  // Strangers take turns as one author, however many accounts they have.
  const parsed = await (isStranger
    ? context.reader.command(body.slice(0, READ_OF_STRANGERS), 'all strangers')
    : context.reader.command(body, event.actor));
  if (!parsed) return {};
  const attempted = 'ok' in parsed ? parsed.ok.name : 'a mistyped command';
  if (isStranger) return turnAway(origin, attempted);
  const text = await presentText(context, event);
  if (text === undefined) return passOver(origin, attempted, 'the comment was deleted');
  const present = text === body ? parsed : await context.reader.command(text, event.actor);
  // Whoever has write access can edit anyone's comment, so the new text is not the writer's command either.
  if (!isDeepStrictEqual(present, parsed)) {
    const reason = 'the comment was edited';
    return present
      ? refuse(origin, { attempted, reason }, EDITED_BEFORE_READ)
      : passOver(origin, attempted, reason);
  }
  return 'ok' in parsed
    ? decideCommand(context, origin, parsed.ok)
    : reply(origin, replies.mistakeText(parsed.mistake));
}

async function decideCommand(context: Context, origin: RequestOrigin, command: Command): Promise<Decision> {
  const { thread, comment } = origin;
  if ('flags' in command) {
    const reason = `${comment?.kind} comment ${comment?.id}`;
    return requestTask(context, origin, {
      ...command,
      command: command.name,
      inlineThread: comment?.inlineThread,
      reason,
    });
  }
  if (command.name === 'help') return reply(origin, replies.HELP);
  const intents = await context.store.intents.ofThread(thread);
  if (!('reason' in command || 'text' in command)) {
    const of = { pull: thread.number };
    return {
      ...reply(origin, replies.statusList(intents)),
      ...(origin.isPullRequest &&
        lookAtReviews({ kind: 'independent-review', repository: thread.repository, of })),
    };
  }
  const known = intents.filter((intent) => !isBeforeRequest(origin.writtenAt, intent));
  const targets = targetsOf(command.name, command.intentId, command.intentId ? intents : known);
  if (typeof targets === 'string') return reply(origin, targets);
  const decide = (intent: SubjectIntent): Promise<Decision> =>
    'text' in command
      ? answer(context, origin, intent, command.text)
      : steer(context, origin, { action: command.name, intent, reason: command.reason });
  return combined(await Promise.all(targets.map(decide)));
}

async function decideClick(context: Context, event: Click): Promise<Decision> {
  const target = await clicked(context, event);
  if (!target) return {};
  const { intent, thread } = target;
  const { actor } = event;
  const action = event.kind === 'button' ? event.action : 'retry';
  const role = await context.github.repository(thread.repository).roleOf(actor);
  const origin = {
    thread,
    isPullRequest: true,
    actor,
    role,
    key: `${action}-${intent.id}-${actor}`,
    at: context.now(),
  };
  return role === 'none'
    ? turnAway(origin, action, intent.id)
    : steer(context, origin, { action, intent, reason: '' });
}

async function clicked(
  { store }: Context,
  event: Click,
): Promise<{ intent: SubjectIntent; thread: Thread } | undefined> {
  const { repository } = event;
  const intent = await (event.kind === 'button'
    ? store.intents.find(event.intentId)
    : store.intents.latestOnCommit(repository.id, event.headSha));
  if (!intent || !hasSubject(intent)) return undefined;
  if (intent.payload.thread.repository.id !== repository.id || intent.payload.target.kind !== 'pr')
    return undefined;
  return { intent, thread: { repository, number: intent.payload.thread.number } };
}

async function originOf(
  { github, now }: Context,
  event: Event<'comment' | 'label'>,
  key: string,
): Promise<RequestOrigin> {
  const { thread, isPullRequest, actor, at, subjectDigest } = event;
  const role = await github.repository(thread.repository).roleOf(actor);
  return { thread, isPullRequest, actor, role, seen: { at, subjectDigest }, writtenAt: at, key, at: now() };
}

function lookAtReviews(job: ReviewJob): Decision {
  return { jobs: [{ queue: 'reports', group: reviewGroupOf(job), job }] };
}

/** Whoever took a command back is owed no reply. */
function passOver({ thread, actor }: RequestOrigin, attempted: string, reason: string): Decision {
  return { denials: [{ thread, actor, attempted, reason }] };
}

/** Every attempt is audited, but under one key, in one place, a person is answered only once a thread. */
function turnAway(origin: RequestOrigin, attempted: string, intent?: string): Decision {
  const once = { ...origin, comment: undefined, key: `no-access-${origin.actor}` };
  return refuse(once, { attempted, intent, reason: 'no write access' }, replies.noWriteAccess(origin.actor));
}
