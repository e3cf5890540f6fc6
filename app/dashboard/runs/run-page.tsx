import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Run } from '../../api/schemas/runs.ts';
import { path } from '../api/client.ts';
import { useIntent, useRun } from '../api/queries.ts';
import { IntentActions } from '../intents/actions.tsx';
import { NextStep } from '../intents/next-step.tsx';
import { Origin } from '../intents/origin.tsx';
import { PlanCard } from '../intents/plan.tsx';
import { shownStatus } from '../text/outcome.ts';
import { Badge } from '../ui/badge.tsx';
import { Card, Columns, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Prose, Unchecked } from '../ui/text.tsx';
import { ApplyInstructions } from './apply-instructions.tsx';
import { Conclusion } from './conclusion.tsx';
import { Downloads } from './downloads.tsx';
import { Drafts } from './drafts.tsx';
import { QuestionCard } from './question.tsx';
import { ReceiptCard } from './receipt.tsx';
import { Replies } from './replies.tsx';
import { Changes, Verification } from './results.tsx';
import { StatusNotice } from './status-notice.tsx';
import { Steering } from './steering.tsx';
import { Transcript } from './transcript.tsx';

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useRun(id);
  const run = query.data;
  return (
    <Page
      title={run?.summary || 'Run'}
      parent={{ href: '/runs', name: 'Runs' }}
      lead={
        run && (
          <>
            <Badge status={shownStatus(run)} />
            <Origin {...run} />
            <Link href={path`/intents/${run.intent_id}`}>Request and timeline</Link>
          </>
        )
      }
      actions={run && <Actions run={run} />}
    >
      <Loaded query={query}>{(data) => <Sections run={data} />}</Loaded>
    </Page>
  );
}

function Actions({ run }: { run: Run }): ReactNode {
  const intent = useIntent(run.intent_id).data;
  return intent && <IntentActions intent={intent} />;
}

function Sections({ run }: { run: Run }): ReactNode {
  const intent = useIntent(run.intent_id).data;
  // A finished run shows its result first. One that ends while it is being watched keeps its layout.
  const [wasFinished] = useState(run.finished_at !== null);
  const isCheck = run.mode === 'check';
  // A check has no agent, and an eval has them only in its trials.
  const transcript = !isCheck && run.mode !== 'eval' && <Transcript run={run} />;
  return (
    <Columns side={<ReceiptCard run={run} />}>
      <div role="status" className="stack">
        <StatusNotice run={run} />
      </div>
      {intent && <NextStep intent={intent} />}
      {run.receipt.sandbox === 'none' && <Notice tone="waiting" title="This ran without a sandbox" />}
      {run.notes.length > 0 && (
        <Notice tone="waiting" title="Left out or blocked">
          <Prose>{run.notes.join('\n')}</Prose>
        </Notice>
      )}
      <ApplyInstructions run={run} />
      <Downloads run={run} />
      <Conclusion run={run} />
      <Drafts key={run.id}>
        {run.status === 'blocked_waiting_for_user' && run.question && intent && (
          <QuestionCard
            runId={run.id}
            question={run.question}
            mayAnswer={intent.actions.includes('answer')}
          />
        )}
      </Drafts>
      {run.answer && (
        <Notice tone="neutral" title="The agent's question was answered">
          {run.answer}
        </Notice>
      )}
      {run.agent_summary && (
        <Card title="Summary" aside={<Unchecked />}>
          <Prose>{run.agent_summary}</Prose>
        </Card>
      )}
      <Replies run={run} />
      {run.outcome?.kind === 'planned' && intent?.plan && <PlanCard plan={intent.plan} />}
      {!wasFinished && transcript}
      {intent && <Steering intent={intent} />}
      {run.makes_patch && <Changes run={run} />}
      {(run.makes_patch || isCheck) && <Verification run={run} />}
      {wasFinished && transcript}
    </Columns>
  );
}
