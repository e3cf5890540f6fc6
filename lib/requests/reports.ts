import type { Intent, Thread } from '../intent/intent.ts';
import { checkedCommit } from '../intent/lifecycle.ts';
import { isFinished } from '../intent/states.ts';
import { marker, statusComment } from '../messages/status.ts';
import type { Report } from '../store/jobs.ts';
import type { Context } from './context.ts';
import { digestOf, showCheck } from './show-check.ts';

/** Sends only what GitHub does not show yet, so it is safe to repeat. */
export async function deliverReport(context: Context, report: Report): Promise<void> {
  switch (report.kind) {
    case 'reaction':
      return context.github.repository(report.thread.repository).react(report.commentId, report.reaction);
    case 'reply':
      return postReply(context, report.thread, report.key, report.text);
    case 'status':
      return showStatus(context, await context.store.ledger.get(report.intentId));
  }
}

async function postReply(
  { github, redactor }: Context,
  thread: Thread,
  key: string,
  text: string,
): Promise<void> {
  const client = github.repository(thread.repository);
  if (await client.findOwnComment(thread.number, marker(key))) return;
  await client.postComment(thread.number, `${marker(key)}\n${await redactor.redact(text)}`);
}

async function showStatus(context: Context, intent: Intent): Promise<void> {
  // The comment points to the check, so the check goes first. A locked thread or a missing permission
  // stops only one of them, and the other must still be tried.
  try {
    if ((await showCheck(context, intent)) && isFinished(intent.state)) await uncoverGate(context, intent);
  } finally {
    await showComment(context, intent);
  }
}

/** GitHub shows only the newest check of a name on a commit, and that should be one that needs a person. */
async function uncoverGate(context: Context, finished: Intent): Promise<void> {
  const intents = await context.store.ledger.ofThread(finished.payload.thread);
  const waiting = intents.findLast(
    (intent) => intent.state === 'awaiting_approval' && checkedCommit(intent) === checkedCommit(finished),
  );
  const isShown = waiting && (await context.store.shown.of(waiting.id)).check;
  if (waiting && isShown) await showCheck(context, waiting, { anew: true });
}

async function showComment({ store, github, redactor }: Context, intent: Intent): Promise<void> {
  const { repository, number } = intent.payload.thread;
  const client = github.repository(repository);
  const body = await redactor.redact(statusComment(intent));
  const digest = digestOf(body);
  const { comment: shown } = await store.shown.of(intent.id);
  if (shown?.digest === digest) return;
  let id = shown?.id;
  if (id === undefined || !(await client.editComment(id, body))) {
    // A post whose answer was lost is found by its marker.
    const found = await client.findOwnComment(number, marker(intent.id));
    if (found && found.body !== body) await client.editComment(found.id, body);
    id = found?.id ?? (await client.postComment(number, body));
  }
  await store.shown.update(intent.id, { comment: { id, digest } });
}
