import type { ReactNode } from 'react';
import { deliveryText } from '../../../lib/domain/feedback/delivery.ts';
import type { Run } from '../../api/schemas/runs.ts';
import { Card } from '../ui/page.tsx';
import { OutsideLink, Prose, Unchecked } from '../ui/text.tsx';

/** The agent's replies to review threads, with those that reached no thread. */
export function Replies({ run: { replies, unanswered_threads: unanswered } }: { run: Run }): ReactNode {
  if (replies.length + unanswered.length === 0) return null;
  return (
    <Card title="Replies to the review" aside={<Unchecked />}>
      {replies.map((reply) => (
        <div key={reply.thread}>
          <Heading thread={reply} state={deliveryText(reply)} />
          <Prose>{reply.reply}</Prose>
        </div>
      ))}
      {unanswered.map((thread) => (
        <Heading key={thread.thread} thread={thread} state="not answered" />
      ))}
    </Card>
  );
}

function Heading({ thread, state }: { thread: Run['unanswered_threads'][number]; state: string }): ReactNode {
  const { path, line, url } = thread;
  const name = `${path ?? 'A review'}${line ? `:${line}` : ''}`;
  return (
    <p className="muted small">
      <OutsideLink url={url}>{name}</OutsideLink>: {state}
    </p>
  );
}
