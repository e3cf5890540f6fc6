import { openingOf } from '../../../domain/commands/parse.ts';
import { isOfReplies } from '../../../domain/feedback/marker.ts';
import { isTask, LATHE, type TaskIntent } from '../../../domain/intent/intent.ts';
import { lastTransition, publicReason, startOf } from '../../../domain/intent/lifecycle.ts';
import { cut, paragraphs } from '../../../domain/messages/text/markdown.ts';
import { spoken } from '../../../domain/outcome/episode.ts';
import type { Remark } from '../../../infra/github/github.ts';
import type { Context } from '../../../requests/context.ts';
import { CommentFilter } from '../../../requests/create/comment-filter.ts';

const NEWEST_REMARKS = 20;
const REMARK_BYTES = 2000;

/** What people made of a run: their corrections, and what became of its pull request. Only writers' comments count. */
export async function postRunFeedbackOf(
  { store, github, redactor, reader }: Context,
  intent: TaskIntent,
): Promise<string | undefined> {
  const { thread, target } = intent.payload;
  const client = github.repository(thread.repository);
  const followUp = intent.run?.sequel;
  const number =
    followUp?.kind === 'pull-request' ? followUp.number : target.kind === 'pr' ? thread.number : undefined;
  const pull = number ? await client.pullRequest(number) : undefined;
  const remarks: Remark[] = target.kind === 'issue' ? await client.remarks(thread.number) : [];
  if (number) {
    remarks.push(...(await client.remarks(number)), ...(await client.reviews(number)));
    remarks.push(...(await client.reviewThreads(number)).flatMap((each) => each.remarks));
  }
  // GitHub's times are to the second.
  const since = Date.parse(startOf(intent)) - 1000;
  const slug = await client.appSlug();
  const later = remarks
    .filter(
      ({ authorKind, updatedAt, body }) =>
        authorKind === 'person' &&
        !isOfReplies(body) &&
        Date.parse(updatedAt) > since &&
        openingOf(body, slug)?.command !== 'learn',
    )
    .sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  const kept = await new CommentFilter(client, redactor, { reader }).keep(later.slice(-NEWEST_REMARKS));

  const last = lastTransition(intent);
  const { actor, to } = last;
  // A reflection is archived, and a skill's pull request may quote it.
  const reason = publicReason(last);
  const outcome = intent.run?.report?.outcome;
  const others = await store.intents.ofThread(number ? { repository: thread.repository, number } : thread);
  const wasUndone =
    outcome?.kind === 'pushed' &&
    others.some(
      (other) => isTask(other) && other.payload.undoes === outcome.commit && other.state === 'completed',
    );
  const facts = paragraphs(
    actor !== LATHE && spoken('person', `The request was ended as ${to}${reason ? `: ${reason}` : '.'}`),
    wasUndone && spoken('person', 'Its commit was undone.'),
    ...kept.map(({ text }) => spoken('person', cut(text, REMARK_BYTES))),
    pull &&
      `The pull request ${pull.mergeSha ? 'was merged' : pull.isOpen ? 'is still open' : 'was closed without a merge'}.`,
  );
  return facts ? paragraphs('## What people did afterwards', facts) : undefined;
}
