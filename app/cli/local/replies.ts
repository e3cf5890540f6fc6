import { deliveryText } from '../../../lib/domain/feedback/delivery.ts';
import { type ThreadRef, threadName, threadUrl } from '../../../lib/domain/feedback/reply.ts';
import { oneLine } from '../../../lib/domain/messages/text/markdown.ts';
import type { RunReport } from '../../../lib/domain/outcome/report.ts';
import { indented } from './layout.ts';

/** The sections of a result that are about the review threads. Every reply is shown, posted or not. */
export function replyLines({ replies, outcome }: RunReport, subjectUrl: string): string[][] {
  if (!replies || outcome.kind === 'needs-input') return [];
  const { given, unanswered } = replies;
  const placeOf = (thread: ThreadRef): string =>
    `${oneLine(threadName(thread))} (${threadUrl(subjectUrl, thread)})`;
  const refusal = given.find((reply) => reply.refusal)?.refusal;
  return [
    ...given.map((reply) => [
      `The reply to ${placeOf(reply.thread)} ${outcome.kind === 'held' ? 'waits for the patch' : `was ${deliveryText(reply)}`}:`,
      indented(reply.text),
    ]),
    refusal ? [refusal] : [],
    unanswered.length > 0
      ? [
          'Not answered, and so open for the next run:',
          ...unanswered.map((thread) => indented(placeOf(thread))),
        ]
      : [],
  ];
}
