import { setImmediate } from 'node:timers/promises';
import { normalise } from '../../domain/commands/markdown-ranges.ts';
import { openingWords } from '../../domain/commands/parse.ts';
import { COMMAND_SPECS } from '../../domain/commands/table.ts';
import type { Declined } from '../../domain/intent/declined.ts';
import type { Input } from '../../domain/intent/payload.ts';
import { composeInput, directInput, logBytes, type Material } from '../../domain/messages/input.ts';
import { planText } from '../../domain/messages/plan/plan.ts';
import { redactedExcerpt } from '../../domain/messages/text/log-excerpt.ts';
import { oneLine, paragraphs } from '../../domain/messages/text/markdown.ts';
import type { Plan } from '../../domain/outcome/plan.ts';
import type { Remark, RepositoryClient, Review } from '../../infra/github/github.ts';
import { MAX_CHECKS } from '../../infra/github/types/checks.ts';
import type { Redactor } from '../../util/redact/redactor.ts';
import type { ReadingContext } from '../context.ts';
import type { RequestOrigin } from '../origin.ts';
import { subjectDigest } from '../subject.ts';
import { CommentFilter } from './comment-filter.ts';
import type { TaskRequest } from './decide-request.ts';
import { feedbackIn, unresolvedFeedback } from './feedback.ts';

/** Older ones would not fit in any case. */
const NEWEST_COMMENTS = 100;

/** What is asked, as far as the agent's input depends on it. */
export interface Ask
  extends Pick<TaskRequest, 'command' | 'instructions' | 'preface' | 'inlineThread' | 'direct'> {
  actor?: string;
  headSha: string;
  plan?: Plan;
}

/** Reads, once, everything of GitHub's that the agent is to be given. */
export async function gatherInput(
  context: ReadingContext,
  origin: Pick<RequestOrigin, 'thread' | 'isPullRequest' | 'comment' | 'seen'>,
  ask: Ask,
  openReviewRuns: () => Promise<string[]>,
): Promise<{ input: Input; images: Record<string, Buffer> } | Declined> {
  const { github, reader, redactor } = context;
  const { thread, isPullRequest, comment, seen } = origin;
  const { command, direct, actor } = ask;
  const { reads } = COMMAND_SPECS[command];
  if (direct)
    return {
      input: directInput(await redactor.redact(normalise(ask.instructions)), direct.title),
      images: {},
    };
  const client = github.repository(thread.repository);
  const issue = await client.issue(thread.number);
  const commentFilter = new CommentFilter(client, redactor, {
    reader,
    subjectAuthor: issue.author,
    at: seen?.at,
  });
  const instructions = await commentFilter.read(ask.instructions, actor);
  if (instructions === undefined) return { declined: 'unreadable', text: 'instructions' };
  const preface = ask.preface && (await commentFilter.read(ask.preface, actor));
  if (ask.preface && preface === undefined) return { declined: 'unreadable', text: 'comment' };
  const description = await commentFilter.read(issue.body, issue.author);
  if (description === undefined) return { declined: 'unreadable', text: 'description' };
  const remarks = (await client.remarks(thread.number)).slice(-NEWEST_COMMENTS);
  const isBare = isPullRequest && reads === 'reviews' && !instructions && ask.inlineThread === undefined;
  const threads = isBare || ask.inlineThread !== undefined ? await client.reviewThreads(thread.number) : [];
  const reviews = isPullRequest ? await client.reviews(thread.number) : [];
  const here = threads.find(({ remarks }) => remarks[0]?.id === ask.inlineThread);
  // The command's own comment is in the request already, but for what stands before it, and its images.
  const isOnlyCommand = ({ id, body }: { id: number; body: string }): boolean =>
    id === comment?.id && openingWords(body) !== undefined;
  const asides = reviews.filter(
    ({ state }) => state !== 'dismissed' && !(isBare && state === 'changes_requested'),
  );
  const discussion = await discussionOf(remarks, asides, commentFilter);
  const material: Material = {
    command,
    isPullRequest,
    instructions,
    preface,
    plan: ask.plan && planText(ask.plan),
    title: await commentFilter.literal(issue.title),
    description,
    here: here && (await feedbackIn(here, commentFilter)),
    unresolved: isBare
      ? await unresolvedFeedback(commentFilter, { threads, reviews, ownRuns: await openReviewRuns() })
      : [],
    failures: reads === 'failed-checks' ? await failuresOn(ask.headSha, client, commentFilter, redactor) : [],
    discussion: await commentFilter.keep(discussion.filter((remark) => !isOnlyCommand(remark))),
  };
  if (isBare && !preface && !ask.plan && !description && material.unresolved.length === 0)
    return { declined: 'nothing to work on', lacks: 'instructions' };
  if (reads === 'failed-checks' && material.failures.length === 0)
    return { declined: 'nothing to work on', lacks: 'failed checks' };

  const html = [
    ...discussion.filter(isOnlyCommand).map(({ bodyHtml }) => bodyHtml),
    issue.bodyHtml,
    ...commentFilter.html,
  ];
  const { images, skipped } = await client.images(html);
  const files = Object.fromEntries(images.map(({ extension, bytes }, i) => [`${i + 1}.${extension}`, bytes]));
  const { text, leftOut, threads: given } = composeInput(material);
  const digest = subjectDigest(issue.title, issue.body);
  const input = {
    instructions,
    preface,
    title: material.title,
    text,
    leftOut: [
      ...commentFilter.leftOut,
      ...leftOut,
      ...(material.failures.length === MAX_CHECKS ? [`any failed check after the first ${MAX_CHECKS}`] : []),
      ...skipped.slice(0, 10),
    ],
    images: Object.keys(files),
    threads: given,
    subjectDigest: digest,
    wasEdited: digest !== seen?.subjectDigest,
  };
  return { input, images: files };
}

/** The conversation, with what writers said in reviews. GitHub does not tell when a review was edited. */
async function discussionOf(
  remarks: Remark[],
  reviews: Review[],
  commentFilter: CommentFilter,
): Promise<Remark[]> {
  const all = [...remarks];
  for (const review of reviews.filter(({ body, authorKind }) => body && authorKind === 'person')) {
    if (await commentFilter.isWriter(review.author)) all.push(review);
  }
  return all.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
}

async function failuresOn(
  sha: string,
  client: RepositoryClient,
  commentFilter: CommentFilter,
  redactor: Redactor,
): Promise<Material['failures']> {
  const checks = await client.failedChecks(sha);
  const failures: Material['failures'] = [];
  for (const { name, failedStep, log, markdown = [], unavailable } of checks) {
    // Ten logs of a megabyte would add up.
    await setImmediate();
    const parts = [log];
    for (const part of markdown) parts.push(await commentFilter.visible(part, `checks of ${sha}`));
    const text = paragraphs(...parts) || `(No log: ${unavailable ?? 'the check shows no output'})`;
    failures.push({
      name: oneLine(await commentFilter.literal(failedStep ? `${name}, step "${failedStep}"` : name)),
      log: await redactedExcerpt(text, logBytes(checks.length), redactor),
    });
  }
  return failures;
}
