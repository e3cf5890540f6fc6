import type { FileLinks } from '../messages/text/file-links.ts';
import { cut, fenced, paragraphs } from '../messages/text/markdown.ts';
import { quoted } from '../messages/text/quoted.ts';
import type { RunReport } from '../outcome/report.ts';
import { deliveryText } from './delivery.ts';
import { answerMarker } from './marker.ts';
import type { Reply, ThreadRef } from './reply.ts';
import { REPLY_BYTES, threadLink } from './reply-text.ts';

const SHOWN = 10;
/** For all the replies that a status comment shows. */
const SHOWN_BYTES = 5000;

/** Makes the status comment count as the answer to the thread that it is in. */
export function statusMarkers({ id, report }: { id: string; report?: RunReport }): string {
  const inStatus = report?.replies?.given.filter(({ delivery }) => delivery === 'in-status') ?? [];
  return inStatus.map((reply) => answerMarker(reply, id)).join('');
}

/** The part of a run's result that is about the threads. It shows the words that are in none of them. */
export function repliesText(report: RunReport, subjectUrl: string, links: FileLinks): string | undefined {
  const { replies, outcome, agentSummary } = report;
  if (!replies || outcome.kind === 'needs-input') return undefined;
  const { given, unanswered } = replies;
  if (outcome.kind === 'held') {
    const hasReplies = given.some(({ thread }) => thread.asked !== 'here');
    return hasReplies
      ? "The agent's replies to the review are posted only once the patch is pushed."
      : undefined;
  }
  const posted = given.filter(({ delivery }) => delivery === 'posted').map(({ thread }) => thread);
  const others = given.filter(
    ({ delivery, thread, text }) =>
      delivery !== 'posted' && !(thread.asked === 'here' && text === agentSummary),
  );
  const shown = others.slice(0, SHOWN);
  const bytes = Math.min(REPLY_BYTES, Math.floor(SHOWN_BYTES / shown.length));
  const refusal = given.find((reply) => reply.refusal)?.refusal;
  const [it, stays] = unanswered.length === 1 ? ['it', 'stays'] : ['they', 'stay'];
  return paragraphs(
    posted.length > 0 && `Replied to ${linksTo(posted, subjectUrl)}.`,
    unanswered.length > 0 &&
      `The agent did not answer ${linksTo(unanswered, subjectUrl)}, so ${it} ${stays} open for the next run.`,
    ...shown.map((reply) => paragraphs(leadOf(reply, subjectUrl), quoted(reply.text, bytes, links))),
    others.length > SHOWN && `The archive has ${others.length - SHOWN} more that were not posted.`,
    refusal && fenced(cut(refusal, 1500)),
  );
}

function leadOf(reply: Reply, subjectUrl: string): string {
  if (reply.delivery === 'in-status') return '**On this thread**';
  return `The reply to ${threadLink(reply.thread, subjectUrl)} was ${deliveryText(reply)}:`;
}

function linksTo(threads: ThreadRef[], subjectUrl: string): string {
  const links = threads.slice(0, SHOWN).map((thread) => threadLink(thread, subjectUrl));
  const more = threads.length > SHOWN ? [`${threads.length - SHOWN} more`] : [];
  return new Intl.ListFormat('en-GB').format([...links, ...more]);
}
