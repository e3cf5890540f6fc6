import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Command } from '../../domain/commands/command.ts';
import { hasSubject, type SubjectIntent, type Thread } from '../../domain/intent/intent.ts';
import { isBeforeRequest } from '../../domain/intent/lateness.ts';
import * as replies from '../../domain/messages/replies.ts';
import { EDITED_BEFORE_READ } from '../../domain/messages/withdrawn.ts';
import type { GitHubEvent } from '../../infra/queue/jobs.ts';
import { type ReviewJob, reviewLaneOf } from '../../infra/queue/review-job.ts';
import { answer, approveByReview } from '../approval/approve.ts';
import { steer } from '../approval/steer.ts';
import type { Context } from '../context.ts';
import { requestTask } from '../create/request-task.ts';
import { combined, type Decision } from '../decision.ts';
import { type Occasion, refuse, reply } from '../origin.ts';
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
      const occasion = await occasionOf(context, event, `label-${randomUUID()}`);
      if (occasion.role === 'none') return turnAway(occasion, command);
      return (await isStillLabelled(context, event))
        ? decideLabel(context, occasion, command)
        : passOver(occasion, command, 'the label was removed');
    }
    case 'independent-review':
      return lookAtReviews(event);
    case 'approving-review':
      return approveByReview(context, event);
    case 'subject-changed': {
      const { thread, hasNewCode, fate } = event;
      if (fate) await context.store.figures.noteFate(thread, fate, context.now());
      return {
        ...(await followSubject(context, thread)),
        reports: hasNewCode ? [{ kind: 'policy-check', thread }] : [],
        jobs:
          fate === 'merged'
            ? [
                {
                  queue: 'learning',
                  lane: `harvest-${thread.repository.id}`,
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
  const { origin, body } = event;
  const occasion = { ...(await occasionOf(context, event, `reply-${origin.kind}-${origin.id}`)), origin };
  const isStranger = occasion.role === 'none';
  // Strangers take turns as one author, however many accounts they have.
  const parsed = await (isStranger
    ? context.reader.command(body.slice(0, READ_OF_STRANGERS), 'all strangers')
    : context.reader.command(body, event.actor));
  if (!parsed) return {};
  const attempted = 'ok' in parsed ? parsed.ok.name : 'a mistyped command';
  if (isStranger) return turnAway(occasion, attempted);
  const text = await presentText(context, event);
  if (text === undefined) return passOver(occasion, attempted, 'the comment was deleted');
  const present = text === body ? parsed : await context.reader.command(text, event.actor);
  // Whoever has write access can edit anyone's comment, so the new text is not the writer's command either.
  if (!isDeepStrictEqual(present, parsed)) {
    const reason = 'the comment was edited';
    return present
      ? refuse(occasion, { attempted, reason }, EDITED_BEFORE_READ)
      : passOver(occasion, attempted, reason);
  }
  return 'ok' in parsed
    ? decideCommand(context, occasion, parsed.ok)
    : reply(occasion, replies.mistakeText(parsed.mistake));
}

async function decideCommand(context: Context, occasion: Occasion, command: Command): Promise<Decision> {
  const { thread, origin } = occasion;
  if ('flags' in command) {
    const reason = `${origin?.kind} comment ${origin?.id}`;
    return requestTask(context, occasion, {
      ...command,
      command: command.name,
      inlineThread: origin?.inlineThread,
      reason,
    });
  }
  if (command.name === 'help') return reply(occasion, replies.HELP);
  const intents = await context.store.ledger.ofThread(thread);
  if (!('reason' in command || 'text' in command)) {
    const of = { pull: thread.number };
    return {
      ...reply(occasion, replies.statusList(intents)),
      ...(occasion.isPullRequest &&
        lookAtReviews({ kind: 'independent-review', repository: thread.repository, of })),
    };
  }
  const known = intents.filter((intent) => !isBeforeRequest(occasion.writtenAt, intent));
  const targets = targetsOf(command.name, command.intentId, command.intentId ? intents : known);
  if (typeof targets === 'string') return reply(occasion, targets);
  const decide = (intent: SubjectIntent): Promise<Decision> =>
    'text' in command
      ? answer(context, occasion, intent, command.text)
      : steer(context, occasion, { action: command.name, intent, reason: command.reason });
  return combined(await Promise.all(targets.map(decide)));
}

async function decideClick(context: Context, event: Click): Promise<Decision> {
  const target = await clicked(context, event);
  if (!target) return {};
  const { intent, thread } = target;
  const { actor } = event;
  const action = event.kind === 'button' ? event.action : 'retry';
  const role = await context.github.repository(thread.repository).roleOf(actor);
  const occasion = {
    thread,
    isPullRequest: true,
    actor,
    role,
    key: `${action}-${intent.id}-${actor}`,
    at: context.now(),
  };
  return role === 'none'
    ? turnAway(occasion, action, intent.id)
    : steer(context, occasion, { action, intent, reason: '' });
}

async function clicked(
  { store: { ledger } }: Context,
  event: Click,
): Promise<{ intent: SubjectIntent; thread: Thread } | undefined> {
  const { repository } = event;
  const intent = await (event.kind === 'button'
    ? ledger.find(event.intentId)
    : ledger.latestOnCommit(repository.id, event.headSha));
  if (!intent || !hasSubject(intent)) return undefined;
  if (intent.payload.thread.repository.id !== repository.id || intent.payload.target.kind !== 'pr')
    return undefined;
  return { intent, thread: { repository, number: intent.payload.thread.number } };
}

async function occasionOf(
  { github, now }: Context,
  event: Event<'comment' | 'label'>,
  key: string,
): Promise<Occasion> {
  const { thread, isPullRequest, actor, at, subjectDigest } = event;
  const role = await github.repository(thread.repository).roleOf(actor);
  return { thread, isPullRequest, actor, role, seen: { at, subjectDigest }, writtenAt: at, key, at: now() };
}

function lookAtReviews(job: ReviewJob): Decision {
  return { jobs: [{ queue: 'reports', lane: reviewLaneOf(job), job }] };
}

/** Whoever took a command back is owed no reply. */
function passOver({ thread, actor }: Occasion, attempted: string, reason: string): Decision {
  return { denials: [{ thread, actor, attempted, reason }] };
}

/** Every attempt is audited, but under one key, in one place, a person is answered only once a thread. */
function turnAway(occasion: Occasion, attempted: string, intent?: string): Decision {
  const once = { ...occasion, origin: undefined, key: `no-access-${occasion.actor}` };
  return refuse(
    once,
    { attempted, intent, reason: 'no write access' },
    replies.noWriteAccess(occasion.actor),
  );
}
