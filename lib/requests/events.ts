import { randomUUID } from 'node:crypto';
import type { Command } from '../commands/command.ts';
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
type Click = Event<'button' | 'suite-rerun'>;

/** Characters. A long comment can be made to take the Markdown parser seconds. */
const READ_OF_STRANGERS = 4000;

/** What follows from an event. Deciding changes nothing, so it is safe to repeat. */
export function decideEvent(context: Context, event: GitHubEvent): Promise<Decision> {
  if (event.kind === 'pull-changed') return followPullRequest(context, event.thread);
  return event.kind === 'comment' ? decideComment(context, event) : decideClick(context, event);
}

/** For an event that could not be handled. Whoever wrote a command or pressed a button is owed an answer. */
export async function apologise(context: Context, event: GitHubEvent, reason: string): Promise<Decision> {
  if (event.kind === 'pull-changed') return {};
  const thread = event.kind === 'comment' ? event.thread : (await clicked(context, event))?.thread;
  const key = `fault-${randomUUID()}`;
  return thread
    ? { reports: [{ kind: 'reply', thread, key, text: replies.couldNotHandle(event.actor, reason) }] }
    : {};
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

async function decideClick(context: Context, event: Click): Promise<Decision> {
  const target = await clicked(context, event);
  if (!target) return {};
  const { intent, thread } = target;
  const { actor } = event;
  const action = event.kind === 'button' ? event.action : 'retry';
  const occasion = await occasionOf(context, { thread, actor, key: `${action}-${intent.id}-${actor}` });
  if (occasion.role === 'none') return turnAway(occasion, action, intent.id);
  return steer(context, occasion, { action, intent, reason: '' });
}

async function clicked(
  { store: { ledger } }: Context,
  event: Click,
): Promise<{ intent: Intent; thread: Thread } | undefined> {
  const { repository } = event;
  const intent = await (event.kind === 'button'
    ? ledger.find(event.intentId)
    : ledger.latestOnCommit(repository.id, event.headSha));
  if (intent?.payload.thread.repository.id !== repository.id) return undefined;
  return { intent, thread: { repository, number: intent.payload.thread.number } };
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
