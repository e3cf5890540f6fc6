import type { TaskIntent } from '../intent/intent.ts';
import type { TaskPayload } from '../intent/payload.ts';
import type { RunReport } from '../outcome/report.ts';
import { wordsOf } from '../steering/message.ts';
import { hasOwnAgent } from '../steering/obstacle.ts';
import { code, fenced, paragraphs } from './text/markdown.ts';

/** For a run that was stopped, if it has left edits for a retry. */
export function goOnText(
  report: Pick<RunReport, 'files'> | undefined,
  { command }: TaskPayload,
  retry = '/lathe retry',
): string | undefined {
  return report?.files.total && hasOwnAgent(command)
    ? `Comment ${code(retry)} to go on from the edits so far, or add \`--fresh\` to start over.`
    : undefined;
}

/** What the approver of a retry must know of the run before it. */
export function earlierWorkText({ inherits, hasLostWork }: TaskPayload): string | undefined {
  if (hasLostWork) return 'The edits of the earlier run have expired, so the agent starts over.';
  if (!inherits || inherits.isFinished) return undefined;
  const edits = inherits.files ? `its edits to ${inherits.files} file(s)` : 'any edits that it had made';
  return `The agent goes on from the earlier run, with ${edits}.`;
}

/** A retry's approval covers these, so each is shown whole, or else counted among those that are on `page`. */
export function inheritedMessagesText({ messages = [] }: TaskIntent, room: number, page: string): string {
  const all = messages.filter(({ isInherited }) => isInherited).map((message) => fenced(wordsOf(message)));
  const shown = all.filter((_, i) => Buffer.byteLength(paragraphs(...all.slice(0, i + 1))) <= room);
  const more = all.length - shown.length;
  return paragraphs(
    all.length > 0 && 'And it gets the messages of the earlier request:',
    ...shown,
    more > 0 && `**There is no room here for the last ${more}.** Read them on ${page}.`,
  );
}
