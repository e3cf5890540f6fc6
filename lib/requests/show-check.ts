import { createHash } from 'node:crypto';
import type { CheckRunContent, CheckRunKey } from '../github/github.ts';
import type { SubjectIntent } from '../intent/intent.ts';
import { checkedCommit } from '../intent/lifecycle.ts';
import { checkName } from '../messages/approval.ts';
import { MOVED_ON } from '../messages/pages.ts';
import type { Shown } from '../store/shown.ts';
import { recall } from '../task/progress.ts';
import { checkContent, isCompleted } from './check-content.ts';
import type { Context } from './context.ts';
import { liveFacts } from './live.ts';
import { annotationsOf } from './post-review.ts';

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url');
}

/**
 * Makes GitHub's check run say what the Intent does. True if that took a write. With `anew`, a check that is
 * right already is posted again. One that `isInDoubt` is only rewritten, since a new one would hide a later request's.
 */
export async function showCheck(
  context: Context,
  intent: SubjectIntent,
  { anew = false, isInDoubt = false } = {},
): Promise<boolean> {
  const { store, github } = context;
  const client = github.repository(intent.payload.thread.repository);
  const key = { name: checkName(intent), headSha: checkedCommit(intent), externalId: intent.id };
  const content = await redactedContent(context, intent);
  const digest = digestOf([key, content]);
  const wanted = { headSha: key.headSha, isCompleted: isCompleted(content), digest };
  const shown = await lastCheck(context, intent);
  if (shown?.digest === digest && !anew) {
    if (!isInDoubt) return false;
    const newest = await client.findOwnCheckRun(key);
    const id = newest && !newest.isCompleted ? newest.id : shown.id;
    await client.updateCheckRun(id, { ...content, annotations: undefined });
    return true;
  }

  if (shown && !shown.isCompleted) {
    const staysHere = shown.headSha === key.headSha;
    // Annotations are appended, so an update whose answer was lost must not bring them again.
    const isDone = content.annotations?.length && (await client.findOwnCheckRun(key))?.isCompleted;
    const here = isDone ? { ...content, annotations: undefined } : content;
    // Left running on an earlier commit, a check would never end.
    await client.updateCheckRun(
      shown.id,
      staysHere || wanted.isCompleted ? here : { ...content, ...MOVED_ON, state: 'cancelled' },
    );
    const check = staysHere ? { ...shown, ...wanted } : { ...shown, isCompleted: true };
    await store.shown.update(intent.id, { check });
    if (staysHere) return true;
  }
  // GitHub does not reopen a completed check run. A newer one of the same name takes its place.
  await store.shown.update(intent.id, { creating: wanted });
  const id = await client.createCheckRun(key, content);
  await store.shown.update(intent.id, { check: { id, ...wanted }, creating: undefined });
  return true;
}

/** Takes in a check run that GitHub created although its answer was lost. */
async function lastCheck({ store, github }: Context, intent: SubjectIntent): Promise<Shown['check']> {
  const { check, creating } = await store.shown.of(intent.id);
  if (!creating) return check;
  const key: CheckRunKey = { name: checkName(intent), headSha: creating.headSha, externalId: intent.id };
  const found = await github.repository(intent.payload.thread.repository).findOwnCheckRun(key);
  const latest = found && found.id !== check?.id ? { id: found.id, ...creating } : check;
  await store.shown.update(intent.id, { check: latest, creating: undefined });
  return latest;
}

async function redactedContent(context: Context, intent: SubjectIntent): Promise<CheckRunContent> {
  const content = checkContent(intent, await liveFacts(context, intent), context.settings.publicUrl);
  // Its page was redacted at the source. A second pass could hide words that the agent is given.
  const summary = await context.redactor.redact(content.summary);
  const { run } = intent;
  const work = run?.sequel?.kind === 'review' ? await recall(context.store.journal(run), 'work') : undefined;
  return { ...content, summary, annotations: work?.findings && annotationsOf(work.findings) };
}
