import { normalise } from '../../../domain/commands/markdown-ranges.ts';
import type { AgentReply } from '../../../domain/feedback/reply.ts';
import { REPLY_BYTES } from '../../../domain/feedback/reply-text.ts';
import { cut, fenced, paragraphs } from '../../../domain/messages/text/markdown.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import type { AgentResult } from '../../runners/agent.ts';
import { MODES } from '../modes.ts';
import type { Task } from '../task.ts';

/** Only an agent that may change the code as it sees fit can deal with a thread. */
export function takesReplies({ mode, threads = [] }: Task): boolean {
  const { agent, endsAs, mergesBase } = MODES[mode];
  return threads.length > 0 && agent !== undefined && !endsAs && !mergesBase;
}

/** For the brief. `earlier` are those of the turns before, which an agent in a new conversation does not know. */
export function replyNotes(task: Task, earlier: AgentReply[] | undefined): string | undefined {
  if (!takesReplies(task)) return undefined;
  const threads = task.threads ?? [];
  const here = threads.find(({ asked }) => asked === 'here');
  const ids = threads.filter((thread) => thread !== here).map(({ id }) => id);
  return paragraphs(
    '## Replies to the review',
    here && `Your summary is posted in thread ${here.id}, so that needs no other reply.`,
    ids.length > 0 &&
      `You were given these threads and reviews: ${ids.join(', ')}. In your result's \`replies\`, answer each ` +
        'that you dealt with or decided against: what you did or why not, in a sentence or two, to the reviewer. ' +
        'Set `changed` to true if your edits deal with it, and otherwise to false. ' +
        'Lathe posts each reply in its thread, and adds the commit. ' +
        'An answered thread is not shown to you again, so give no reply to one that is outside the request. ' +
        'If you give a result more than once, repeat each reply in it, and correct any that is no longer true.',
    earlier &&
      paragraphs(
        'You last gave these. Each is posted as it is, unless you give another:',
        fenced(paragraphs(...earlier.map(({ thread, text }) => `Thread ${thread.id}: ${text}`))),
      ),
  );
}

/** The latest reply to each thread that the agent was given. Earlier turns' stand until they are replaced. */
export async function repliesOf(
  task: Task,
  result: AgentResult | undefined,
  before: AgentReply[] | undefined,
  redactor: Redactor,
): Promise<AgentReply[] | undefined> {
  const replies: AgentReply[] = [];
  for (const thread of task.threads ?? []) {
    const said = result?.replies?.findLast((each) => each.thread === thread.id && each.reply.trim());
    const reply = said
      ? { thread, text: normalise(said.reply).trim(), changed: said.changed ?? undefined }
      : before?.find((each) => each.thread.id === thread.id);
    // Redacted after it is cleaned and before it is cut, since a secret in parts is not recognised.
    if (reply) replies.push({ ...reply, text: cut(await redactor.redact(reply.text), REPLY_BYTES) });
  }
  return replies.length > 0 ? replies : undefined;
}
