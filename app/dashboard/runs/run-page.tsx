import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Run } from '../../api/schemas/runs.ts';
import { path } from '../api/client.ts';
import { useIntent, useRun } from '../api/queries.ts';
import { IntentActions } from '../intents/actions.tsx';
import { NextStep } from '../intents/next-step.tsx';
import { PlanCard } from '../intents/plan.tsx';
import { Where } from '../intents/where.tsx';
import { words } from '../text/format.ts';
import { toneOfEnding } from '../text/outcome.ts';
import { Badge } from '../ui/badge.tsx';
import { Card, Columns, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { OutsideLink, Prose, Unchecked } from '../ui/text.tsx';
import { Handover } from './handover.tsx';
import { QuestionCard } from './question.tsx';
import { ReceiptCard } from './receipt.tsx';
import { Changes, Verification } from './results.tsx';
import { Transcript } from './transcript.tsx';

const STEPS: Record<NonNullable<Run['step']>, string> = {
  waiting: 'Waiting for its turn',
  preparing: 'Preparing the workspace',
  setup: 'Installing dependencies',
  agent: 'The agent is working',
  verifying: 'Running the checks',
  repairing: 'The agent is mending a failed check',
  publishing: 'Publishing',
  archiving: 'Archiving',
};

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
            <Badge status={run.status} />
            <Where {...run} />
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
  // A finished run leads with its result. One that ends while it is followed stays as it is laid out.
  const [wasFinished] = useState(run.finished_at !== null);
  return (
    <Columns side={<ReceiptCard run={run} />}>
      <div role="status" className="stack">
        <Standing run={run} />
      </div>
      {intent && <NextStep intent={intent} />}
      {run.receipt.sandbox === 'none' && <Notice tone="waiting" title="This ran without a sandbox" />}
      {run.notes.length > 0 && (
        <Notice tone="waiting" title="Left out or blocked">
          <Prose>{run.notes.join('\n')}</Prose>
        </Notice>
      )}
      <Handover run={run} />
      {run.status === 'blocked_waiting_for_user' && run.question && intent && (
        <QuestionCard runId={run.id} question={run.question} mayAnswer={intent.actions.includes('answer')} />
      )}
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
      {run.outcome?.kind === 'planned' && intent?.plan && <PlanCard plan={intent.plan} />}
      {!wasFinished && <Transcript run={run} />}
      {run.makes_patch && <Changes run={run} />}
      {run.makes_patch && <Verification run={run} />}
      {wasFinished && <Transcript run={run} />}
    </Columns>
  );
}

/** What the run is doing, or what Lathe observed at its end. */
function Standing({ run }: { run: Run }): ReactNode {
  const { status, step, outcome, error, obstacle, artifacts, finished_at } = run;
  if (status === 'running') return <Notice tone="active" title={STEPS[step ?? 'waiting']} />;
  if (!finished_at) return null;
  return (
    <Notice tone={toneOfEnding(run)} title={outcome?.title ?? `The run ended as ${status}`}>
      {error && error !== outcome?.title && error !== obstacle && <Prose>{error}</Prose>}
      <div className="row">
        {artifacts.map(({ kind, label, url }) => (
          <OutsideLink key={url} url={url}>
            {`${words(kind)} ${label}`}
          </OutsideLink>
        ))}
      </div>
    </Notice>
  );
}
