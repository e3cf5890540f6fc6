import { DEFAULT_COMMAND, specOf } from '../commands/table.ts';
import type { SentMessage, SubjectIntent } from '../intent/intent.ts';
import { answerCommand, person } from '../messages/status.ts';
import { code } from '../messages/text/markdown.ts';
import { MESSAGE_BYTES } from './message.ts';
import { OBSTACLES, type Obstacle, obstacleToMessage } from './obstacle.ts';

export const TOO_LONG = `A message for the agent can have ${MESSAGE_BYTES / 1000} kB, so it was not given this one. Shorten it, or send it in parts.`;

export function obstacleText(intent: SubjectIntent): string {
  const obstacle = obstacleToMessage(intent) ?? 'ended';
  const ask = requestCommand(intent);
  const instead: Record<Obstacle, string> = {
    'no-agent': `For a change, comment ${ask}.`,
    unapproved: `Send it again after the approval, or reject the request and comment ${ask}.`,
    asking: `Comment ${answerCommand(intent)}.`,
    held: `Approve or reject the patch, then comment ${ask}.`,
    closed: `Once the result is there, comment ${ask}.`,
    ended: `Comment ${ask}, or \`/lathe retry\` and then send it again.`,
    full: `Once the result is there, comment ${ask}.`,
  };
  return `That message was not delivered to ${code(intent.id)}: ${OBSTACLES[obstacle]}. ${instead[obstacle]}`;
}

/** An edit of the status comment notifies nobody, so this is a comment of its own. */
export function undeliveredText(intent: SubjectIntent, messages: SentMessage[]): string {
  const senders = [...new Set(messages.map(({ actor }) => person(actor)))].join(', ');
  const [what, them] = messages.length > 1 ? ['messages', 'them'] : ['message', 'it'];
  return (
    `${senders}, ${code(intent.id)} ended before its agent got your ${what}. ` +
    `Comment ${code(`/lathe retry ${intent.id}`)} to go on with ${them}, or ${requestCommand(intent)}.`
  );
}

/** What asks the same agent for more. After a plan, `process` would carry it out. */
function requestCommand({ payload: { command } }: SubjectIntent): string {
  const result = specOf(command)?.result;
  const isRepeatable = typeof result === 'object' || result === 'harness-pull';
  return code(`/lathe ${isRepeatable ? command : DEFAULT_COMMAND} <text>`);
}
