import type { Command, Steering } from '../commands/command.ts';
import { parseCommand } from '../commands/parse.ts';
import type { Intent, Thread } from '../intent/intent.ts';
import * as replies from '../messages/replies.ts';
import type { GitHubEvent } from '../store/jobs.ts';
import type { Context } from './context.ts';
import type { Decision } from './decision.ts';
import { type Occasion, refuse, reply } from './occasion.ts';
import { followPullRequest } from './pull-request.ts';
import { requestTask } from './request-task.ts';
import { steer } from './steer.ts';
import { targetsOf } from './targets.ts';

type Event<Kind> = Extract<GitHubEvent, { kind: Kind }>;

/** Characters. A long comment can be made to take the Markdown parser seconds. */
const READ_OF_STRANGERS = 4000;

/** What follows from an event. Deciding changes nothing, so it is safe to repeat. */
export async function decideEvent(context: Context, event: GitHubEvent): Promise<Decision> {
  const { ledger } = context.store;
  switch (event.kind) {
    case 'comment':
      return decideComment(context, event);
    case 'button':
      return decideClick(context, event, event.action, await ledger.find(event.intentId));
    case 'suite-rerun':
      return decideClick(
        context,
        event,
        'retry',
        await ledger.latestOnCommit(event.repository.id, event.headSha),
      );
    case 'pull-changed':
      return followPullRequest(context, event.thread);
  }
}

/** For an event that could not be handled. Whoever wrote a command is owed an answer all the same. */
export function apologise(event: GitHubEvent, reason: string): Decision {
  if (event.kind !== 'comment') return {};
  const { thread, commentId } = event;
  return {
    reports: [{ kind: 'reply', thread, key: `reply-${commentId}`, text: replies.couldNotHandle(reason) }],
  };
}

async function decideComment(context: Context, event: Event<'comment'>): Promise<Decision> {
  const { thread, actor, commentId } = event;
  const occasion = await occasionOf(context, { thread, actor, commentId, key: `reply-${commentId}` });
  const parsed = parseCommand(occasion.role === 'none' ? event.body.slice(0, READ_OF_STRANGERS) : event.body);
  if (!parsed) return {};
  if (occasion.role === 'none')
    return turnAway(occasion, 'ok' in parsed ? parsed.ok.name : 'a mistyped command');
  if ('mistake' in parsed) return reply(occasion, replies.mistakeText(parsed.mistake));
  if (parsed.ok.name === 'help') return reply(occasion, replies.HELP);
  if (!event.isPullRequest) return reply(occasion, replies.ONLY_PULL_REQUESTS);
  return decideCommand(context, occasion, parsed.ok);
}

async function decideCommand(context: Context, occasion: Occasion, command: Command): Promise<Decision> {
  if (command.name === 'process') {
    return requestTask(context, occasion, { ...command, reason: `comment ${occasion.commentId}` });
  }
  const intents = await context.store.ledger.ofThread(occasion.thread);
  if (!('reason' in command)) return reply(occasion, replies.statusList(intents));
  const { name: action, intentId, reason } = command;
  const targets = targetsOf(action, intentId, intents);
  if (typeof targets === 'string') return reply(occasion, targets);
  const each = await Promise.all(
    targets.map((intent) => steer(context, occasion, { action, intent, reason })),
  );
  return {
    updates: each.flatMap(({ updates = [] }) => updates),
    denials: each.flatMap(({ denials = [] }) => denials),
    reports: each.flatMap(({ reports = [] }) => reports),
  };
}

async function decideClick(
  context: Context,
  { repository, actor }: Event<'button' | 'suite-rerun'>,
  action: Steering,
  intent: Intent | undefined,
): Promise<Decision> {
  if (intent?.payload.thread.repository.id !== repository.id) return {};
  const thread: Thread = { repository, number: intent.payload.thread.number };
  const occasion = await occasionOf(context, { thread, actor, key: `${action}-${intent.id}-${actor}` });
  if (occasion.role === 'none') return turnAway(occasion, action, intent.id);
  return steer(context, occasion, { action, intent, reason: '' });
}

async function occasionOf({ github, now }: Context, known: Omit<Occasion, 'role' | 'at'>): Promise<Occasion> {
  return { ...known, role: await github.repository(known.thread.repository).roleOf(known.actor), at: now() };
}

/** Every attempt is audited, but under one key a person is answered only once a thread. */
function turnAway(occasion: Occasion, attempted: string, intent?: string): Decision {
  const once = { ...occasion, key: `no-access-${occasion.actor}` };
  return refuse(
    once,
    { attempted, intent, reason: 'no write access' },
    replies.noWriteAccess(occasion.actor),
  );
}
