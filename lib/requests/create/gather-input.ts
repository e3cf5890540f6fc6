import { normalise } from '../../domain/commands/markdown-ranges.ts';
import { COMMAND_SPECS, runsAgent } from '../../domain/commands/table.ts';
import type { Material } from '../../domain/context/material.ts';
import { isSameIssue, referencesIn } from '../../domain/context/references.ts';
import type { Declined } from '../../domain/intent/declined.ts';
import type { Input, TaskPayload } from '../../domain/intent/payload.ts';
import { asksForReviews, composeInput, directInput, directMaterial } from '../../domain/messages/input.ts';
import { planText } from '../../domain/messages/plan/plan.ts';
import { withoutMarkers } from '../../domain/messages/pull/page.ts';
import { paragraphs } from '../../domain/messages/text/markdown.ts';
import type { Issue, Remark, RepositoryRef } from '../../infra/github/github.ts';
import type { InputFiles } from '../../infra/store/attachments.ts';
import type { ReadingContext } from '../context.ts';
import type { RequestOrigin } from '../origin.ts';
import { subjectDigest } from '../subject.ts';
import { stateOfBranch } from './branch-state.ts';
import { CommentFilter, type Source } from './comment-filter.ts';
import type { TaskRequest } from './decide-request.ts';
import { readConversation, sortConversation } from './gather-conversation.ts';
import { linkedIssues, type Reading } from './linked-issues.ts';
import { type Conversation, reviewsElsewhere } from './linked-remarks.ts';
import { uploadsOf } from './uploads.ts';

/** What is asked, as far as the agent's input depends on it. */
export interface Ask
  extends Pick<TaskRequest, 'command' | 'instructions' | 'preface' | 'inlineThread' | 'direct' | 'commentId'>,
    Pick<TaskPayload, 'target' | 'headSha' | 'isNewBranch' | 'plan' | 'policy' | 'repository'> {
  actor?: string;
}

/** `at` is GitHub's time of the request, if it is an earlier one's. */
export type DirectAsk = Pick<Ask, 'command' | 'instructions' | 'plan' | 'policy' | 'repository'> & {
  title: string;
  at?: string;
};

/** The input, and the files that are stored beside it. */
export interface Gathered extends InputFiles {
  input: Input;
}

type Asked = Omit<Input, 'text' | 'leftOut' | 'images'>;
type Origin = Pick<RequestOrigin, 'thread' | 'isPullRequest' | 'comment' | 'seen'>;

/** Reads, once, everything of GitHub's that the agent is to be given. */
export async function gatherInput(
  context: ReadingContext,
  origin: Origin,
  ask: Ask,
  openReviewRuns: () => Promise<string[]>,
): Promise<Gathered | Declined> {
  const { thread, seen } = origin;
  if (ask.direct) {
    const instructions = await context.redactor.redact(normalise(ask.instructions));
    const direct = { ...ask, instructions, title: ask.direct.title, at: seen?.at };
    return gatherDirect(context, thread.repository, direct);
  }
  const issue = await context.github.repository(thread.repository).issue(thread.number);
  const rules = { ...ask, subjectAuthor: issue.author, at: seen?.at };
  const reading = startReading(context, thread.repository, rules);
  const words = await readWords(reading, origin, ask, issue);
  if ('declined' in words) return words;
  const { description, ...asked } = words;
  const { instructions, preface, title, commentId } = asked;
  const { command, inlineThread } = ask;
  if (!runsAgent(command))
    return { input: { ...directInput(instructions, title), ...asked }, images: {}, contextFiles: {} };

  const { number } = thread;
  const { isPullRequest } = origin;
  const conversation = { ...(await readConversation(reading, number, isPullRequest)), author: issue.author };
  const own = commentIn(conversation, commentId);
  // Words before the command can refer to things too. With no comment to render, an image is still an address.
  const requestText = own
    ? paragraphs(instructions, preface, await reading.commentFilter.read(own.body, ask.actor))
    : paragraphs(ask.instructions, preface);
  const references = referencesIn(requestText, reading.home);
  const asking = { own, inlineThread, references, ownRuns: isPullRequest ? await openReviewRuns() : [] };
  const { lacksThread, hasHandled, ...said } = await sortConversation(reading, conversation, asking);
  const { feedback, ...branch } = await stateOfBranch(reading, ask);
  const subject = { kind: isPullRequest ? 'pull request' : 'issue', title, description } as const;
  const known = {
    ...{ command, instructions, preface, plan: ask.plan && planText(ask.plan), subject, ...branch },
    ...{ ...said, unresolved: [...said.unresolved, ...feedback] },
  };
  const lacks = whatIsLacking(known, { lacksThread, hasHandled });
  if (lacks) return { declined: 'nothing to work on', lacks };

  const named = references.filter((other) => !isSameIssue(other, { ...reading.home, number }));
  const linked = [...said.linked, ...(await reviewsElsewhere(reading, named))];
  const pull = isPullRequest ? { number, description, openedAt: issue.createdAt } : undefined;
  const { issues, hasUnseenWords } = await linkedIssues(reading, named, pull);
  const sources = [
    { where: 'the request', html: own?.bodyHtml, text: requestText },
    { where: 'the description', html: issue.bodyHtml, text: description },
  ];
  return finish(context, reading, { ...known, linked, issues }, sources, { ...asked, hasUnseenWords });
}

/** The texts that a task cannot do without. */
async function readWords(
  { commentFilter }: Reading,
  { comment, seen }: Origin,
  ask: Ask,
  issue: Issue,
): Promise<(Asked & { description: string }) | Declined> {
  const instructions = await commentFilter.read(ask.instructions, ask.actor);
  if (instructions === undefined) return { declined: 'unreadable', text: 'instructions' };
  const preface = ask.preface && (await commentFilter.read(ask.preface, ask.actor));
  if (ask.preface && preface === undefined) return { declined: 'unreadable', text: 'comment' };
  const description = await commentFilter.read(withoutMarkers(issue.body), issue.author);
  if (description === undefined) return { declined: 'unreadable', text: 'description' };
  const digest = subjectDigest(issue.title, issue.body);
  return {
    instructions,
    preface,
    commentId: ask.commentId ?? comment?.id,
    title: await commentFilter.literal(issue.title),
    description,
    subjectDigest: digest,
    wasEdited: digest !== seen?.subjectDigest,
  };
}

/** A task with no issue. It is its instructions, which are redacted already, and what they refer to. */
export async function gatherDirect(
  context: ReadingContext,
  repository: RepositoryRef,
  ask: DirectAsk,
): Promise<Gathered> {
  const { instructions, title } = ask;
  const reading = startReading(context, repository, ask);
  const named = referencesIn(instructions, reading.home);
  const material = {
    ...directMaterial(ask),
    linked: await reviewsElsewhere(reading, named),
    issues: (await linkedIssues(reading, named)).issues,
  };
  const sources = [{ where: 'the request', text: instructions }];
  return finish(context, reading, material, sources, directInput(instructions, title));
}

function startReading(
  { github, reader, redactor }: ReadingContext,
  ref: RepositoryRef,
  request: Pick<Ask, 'policy' | 'repository'> & { subjectAuthor?: string; at?: string },
): Reading {
  const { policy, repository, subjectAuthor, at } = request;
  const client = github.repository(ref);
  const commentFilter = new CommentFilter(client, redactor, {
    reader,
    subjectAuthor,
    at,
    bots: policy.context.bots,
  });
  return { client, commentFilter, home: { owner: ref.owner, name: ref.name, htmlUrl: repository.htmlUrl } };
}

function commentIn({ remarks, reviews, threads }: Conversation, id: number | undefined): Remark | undefined {
  return [...remarks, ...reviews, ...threads.flatMap((thread) => thread.remarks)].find(
    (remark) => remark.id === id,
  );
}

/** Nobody should pay for an agent that has no request to go by. */
function whatIsLacking(
  material: Omit<Material, 'issues' | 'files'>,
  { lacksThread, hasHandled }: { lacksThread: boolean; hasHandled: boolean },
): Extract<Declined, { declined: 'nothing to work on' }>['lacks'] | undefined {
  const { command, instructions, preface, plan, subject, unresolved, failures } = material;
  const { reads } = COMMAND_SPECS[command];
  if (reads === 'failed-checks') return failures.length === 0 ? 'failed checks' : undefined;
  if (reads !== 'reviews' || instructions || preface || plan) return undefined;
  if (lacksThread) return 'thread';
  if (!asksForReviews(material) || unresolved.length > 0) return undefined;
  if (hasHandled) return 'new feedback';
  return subject?.description ? undefined : 'instructions';
}

/** Adds what is attached to the texts that were kept, and puts it all into words. */
async function finish(
  { redactor }: ReadingContext,
  reading: Reading,
  material: Omit<Material, 'files'>,
  first: Source[],
  asked: Asked,
): Promise<Gathered> {
  const { commentFilter } = reading;
  const { images, imageParts, files } = await uploadsOf(
    reading,
    [...first, ...commentFilter.sources],
    redactor,
  );
  // A note can repeat a name from the request as it was typed.
  const leftOut = await Promise.all(commentFilter.leftOut.map((note) => redactor.redact(note)));
  const { contextFiles, ...composed } = composeInput({ ...material, files }, { parts: imageParts, leftOut });
  return { input: { ...asked, ...composed, images: Object.keys(images) }, images, contextFiles };
}
