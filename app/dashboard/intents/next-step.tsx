import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { IntentDetail } from '../../api/schemas/intents.ts';
import { path } from '../api/client.ts';
import { useIntent } from '../api/queries.ts';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

/** Says why an Intent is in its state, and links to what would advance it. */
export function NextStep({ intent }: { intent: IntentDetail }): ReactNode {
  const { state, actions, classification, metadata, blocked_reason } = intent;
  if (state === 'awaiting_approval' && !actions.includes('approve')) {
    return (
      <Notice tone="neutral" title="Your token cannot approve this">
        {classification === 'dangerous'
          ? 'A dangerous request needs an admin.'
          : 'Someone else has to decide.'}
      </Notice>
    );
  }
  if (state === 'blocked' && metadata.publish_intent_id) {
    return (
      <Notice tone="waiting" title="The patch is held">
        <Text>{blocked_reason ?? ''}</Text>{' '}
        <Link href={path`/approvals?id=${metadata.publish_intent_id}`}>Review the patch</Link>
      </Notice>
    );
  }
  if (intent.type === 'publish' && !intent.diff) {
    return (
      <Notice tone="neutral" title="The patch no longer waits here">
        Open the run to see what became of it.
      </Notice>
    );
  }
  if (!metadata.retried_as) return null;
  return (
    <Notice tone="neutral" title="This was retried">
      <Link href={path`/intents/${metadata.retried_as}`}>Open the new Intent</Link>
    </Notice>
  );
}

/** A request to publish has no run of its own. Its task's run has the patch and the checks' output. */
export function RunLink({ intent: { run_id, metadata } }: { intent: IntentDetail }): ReactNode {
  if (metadata.task_id) return <TaskRunLink id={metadata.task_id} />;
  if (!run_id) return null;
  return (
    <Link className="button" href={path`/runs/${run_id}`}>
      Open the run
    </Link>
  );
}

function TaskRunLink({ id }: { id: string }): ReactNode {
  const task = useIntent(id).data;
  return task && <RunLink intent={task} />;
}
