import { normalise } from '../commands/markdown-ranges.ts';
import type { RepositoryClient, Review, ReviewThread } from '../github/github.ts';
import type { Input, TaskCommand } from '../intent/payload.ts';
import { composeInput, type Feedback, type Material } from '../messages/input.ts';
import { cut } from '../messages/markdown.ts';
import * as replies from '../messages/replies.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { Context } from './context.ts';
import { Listener } from './listener.ts';
import type { Occasion } from './occasion.ts';
import { subjectDigest } from './subject.ts';

/** Older ones would not fit in any case. */
const NEWEST_COMMENTS = 100;

export interface Ask {
  command: TaskCommand;
  instructions: string;
  inlineThread?: number;
  headSha: string;
}

export type Gathered = { input: Input; images: Record<string, Buffer> } | { problem: string };

/** Reads, once, everything of GitHub's that the agent is to be given. */
export async function gatherInput(
  { github, redactor }: Context,
  occasion: Occasion,
  ask: Ask,
): Promise<Gathered> {
  const { thread, isPullRequest, origin, seen } = occasion;
  const { command } = ask;
  const client = github.repository(thread.repository);
  const issue = await client.issue(thread.number);
  const listener = new Listener(client, redactor, { subjectAuthor: issue.author, at: seen?.at });
  const instructions = await listener.visible(ask.instructions);
  const remarks = (await client.remarks(thread.number)).slice(-NEWEST_COMMENTS);
  const isBare = isPullRequest && command === 'process' && !instructions && ask.inlineThread === undefined;
  const threads = isBare || ask.inlineThread !== undefined ? await client.reviewThreads(thread.number) : [];
  const here = threads.find(({ remarks }) => remarks[0]?.id === ask.inlineThread);
  // The command's own comment is in the request already, but for what stands before it, and its images.
  const isOnlyCommand = ({ id, body }: { id: number; body: string }): boolean =>
    id === origin?.id && /^\s*\/lathe/i.test(body);
  const material: Material = {
    command,
    isPullRequest,
    instructions,
    title: await redactor.redact(normalise(issue.title)),
    description: await listener.visible(issue.body),
    here: here && (await feedbackOf(here, listener, redactor)),
    unresolved: isBare
      ? await unresolvedFeedback(threads, await client.reviews(thread.number), listener, redactor)
      : [],
    failures: command === 'fix-ci' ? await failuresOn(ask.headSha, client, redactor) : [],
    discussion: await listener.hear(remarks.filter((remark) => !isOnlyCommand(remark))),
  };
  if (isBare && !material.description && material.unresolved.length === 0)
    return { problem: replies.NOTHING_ASKED };
  if (command === 'fix-ci' && material.failures.length === 0) return { problem: replies.NOTHING_FAILED };

  const html = [
    ...remarks.filter(isOnlyCommand).map(({ bodyHtml }) => bodyHtml),
    issue.bodyHtml,
    ...listener.html,
  ];
  const { images, skipped } = await client.images(html);
  const files = Object.fromEntries(images.map(({ extension, bytes }, i) => [`${i + 1}.${extension}`, bytes]));
  const { text, leftOut } = composeInput(material);
  const digest = subjectDigest(issue.title, issue.body);
  const input = {
    instructions,
    title: material.title,
    text,
    leftOut: [...listener.leftOut, ...leftOut, ...skipped.slice(0, 10)],
    images: Object.keys(files),
    subjectDigest: digest,
    wasEdited: digest !== seen?.subjectDigest,
  };
  return { input, images: files };
}

/** Each person's last review that approves or asks for changes, unless it was dismissed. */
export function standingReviews(reviews: Review[]): Review[] {
  const latest = new Map(
    reviews.filter(({ state }) => state !== 'commented').map((review) => [review.author, review]),
  );
  return [...latest.values()].filter(({ state }) => state !== 'dismissed');
}

async function unresolvedFeedback(
  threads: ReviewThread[],
  reviews: Review[],
  listener: Listener,
  redactor: Redactor,
): Promise<Feedback[]> {
  const feedback: Feedback[] = [];
  for (const review of standingReviews(reviews).filter(({ state }) => state === 'changes_requested')) {
    feedback.push({ said: await listener.hear([review]) });
  }
  for (const thread of threads.filter(({ isResolved }) => !isResolved))
    feedback.push(await feedbackOf(thread, listener, redactor));
  return feedback.filter(({ said }) => said.length > 0);
}

async function feedbackOf(thread: ReviewThread, listener: Listener, redactor: Redactor): Promise<Feedback> {
  const { path, startLine, line, isOutdated } = thread;
  const lines = line && (startLine && startLine !== line ? `, lines ${startLine}-${line}` : `, line ${line}`);
  return {
    place: `${oneLine(path)}${lines || ''}${isOutdated ? ' (the code has changed since)' : ''}`,
    hunk: await redactor.redact(normalise(thread.diffHunk)),
    said: await listener.hear(thread.remarks),
  };
}

async function failuresOn(
  sha: string,
  client: RepositoryClient,
  redactor: Redactor,
): Promise<Material['failures']> {
  const failures = (await client.failedChecks(sha)).map(async ({ name, failedStep, log, unavailable }) => ({
    name: await redactor.redact(oneLine(failedStep ? `${name}, step "${failedStep}"` : name)),
    log: await redactor.redact(log ?? `(No log: ${unavailable})`),
  }));
  return Promise.all(failures);
}

function oneLine(text: string): string {
  return cut(normalise(text).replace(/\s+/g, ' '), 300);
}
