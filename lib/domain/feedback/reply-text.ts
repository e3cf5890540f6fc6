import type { FileLinks } from '../messages/text/file-links.ts';
import { shortSha } from '../messages/text/format.ts';
import { code, cut, paragraphs, plain } from '../messages/text/markdown.ts';
import { agentMarkdown, quoted } from '../messages/text/quoted.ts';
import { answerMarker } from './marker.ts';
import { PATH_BYTES, type Reply, type ThreadRef, threadName, threadUrl } from './reply.ts';

export const REPLY_BYTES = 4000;
/** For all the replies to reviews. Quoting can double it, and GitHub takes 65,536. */
const REVIEW_BYTES = 20_000;
const BY_AN_AGENT = '<sub>Written by an agent, through Lathe.</sub>';

/** What is the same for all of a run's replies. */
export interface ReplySetting {
  runId: string;
  subjectUrl: string;
  links: FileLinks;
  /** They are posted in a person's name, so they say who wrote them. As quotes, no bot takes them for commands. */
  isPersonal: boolean;
}

/** What Lathe observed comes first, where the agent's words cannot pass for it. */
export function replyBody(reply: Reply, setting: ReplySetting): string {
  const { runId, links, isPersonal } = setting;
  return paragraphs(
    `${answerMarker(reply, runId)}\n${observedText(reply, links)}`,
    (isPersonal ? quoted : agentMarkdown)(reply.text, REPLY_BYTES, links),
    isPersonal && BY_AN_AGENT,
  );
}

/** The text of the review that carries the replies. A review has no thread, so its reply is here. */
export function repliesReviewBody(replies: Reply[], setting: ReplySetting): string {
  const { runId, subjectUrl, links, isPersonal } = setting;
  const toReviews = replies.filter(({ thread }) => thread.path === undefined);
  const markers = toReviews.map((reply) => answerMarker(reply, runId));
  const sections = toReviews.map((reply) =>
    paragraphs(
      `To ${threadLink(reply.thread, subjectUrl)}: ${observedText(reply, links)}`,
      quoted(reply.text, Math.min(REPLY_BYTES, Math.floor(REVIEW_BYTES / toReviews.length)), links),
    ),
  );
  const threads = replies.length - toReviews.length;
  const count = threads > 0 && `Lathe answered ${threads === 1 ? '1 thread' : `${threads} threads`}.`;
  const text = paragraphs(...sections, count, isPersonal && BY_AN_AGENT);
  return `<!-- lathe:replies -->${markers.join('')}\n${text}`;
}

export function threadLink(thread: ThreadRef, subjectUrl: string): string {
  const name = threadName(thread);
  const label = thread.path === undefined ? plain(name) : code(name);
  return `[${label}](${threadUrl(subjectUrl, thread)})`;
}

function observedText({ observed, commit, thread }: Reply, { repositoryUrl }: FileLinks): string {
  if (!commit) return observed === 'already-applied' ? '**Already on the branch.**' : '**No change.**';
  const link = `[\`${shortSha(commit)}\`](${repositoryUrl}/commit/${commit})`;
  return observed === 'pushed'
    ? `**Changed in ${link}.**`
    : `**Pushed ${link}, with no edit to ${code(cut(thread.path ?? '', PATH_BYTES))}.**`;
}
