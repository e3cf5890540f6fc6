import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { isLearning, runsTrials } from '../../../lib/domain/commands/table.ts';
import type { IntentDetail, LogEntry } from '../../api/schemas/intents.ts';
import { path } from '../api/client.ts';
import { useIntent, useRun } from '../api/queries.ts';
import { Conclusion } from '../runs/conclusion.tsx';
import { Drafts } from '../runs/drafts.tsx';
import { QuestionCard } from '../runs/question.tsx';
import { StatusNotice } from '../runs/status-notice.tsx';
import { Steering } from '../runs/steering.tsx';
import { clockTime, duration, exactTime, words } from '../text/format.ts';
import { Badge, Level, labelOf, toneOf } from '../ui/badge.tsx';
import { Facts } from '../ui/facts.tsx';
import { Card, Columns, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Actor, Block, Text, Time } from '../ui/text.tsx';
import { IntentActions } from './actions.tsx';
import { NextStep, RunLink } from './next-step.tsx';
import { Origin } from './origin.tsx';
import { Request } from './request.tsx';

/** For these, "Completed" alone would hide a rejection. */
const hasConclusion = (command: unknown): boolean => isLearning(command) || runsTrials(command);

export function IntentPage({ id }: { id: string }): ReactNode {
  const query = useIntent(id);
  const intent = query.data;
  return (
    <Page
      title={intent?.summary || 'Intent'}
      parent={{ href: '/intents', name: 'Intents' }}
      lead={
        intent && (
          <>
            <Badge status={intent.state} />
            <Level level={intent.classification} />
            <Origin {...intent} />
          </>
        )
      }
      actions={
        intent && (
          <>
            <IntentActions intent={intent} />
            <RunLink intent={intent} />
          </>
        )
      }
    >
      <Loaded query={query}>{(data) => <Sections intent={data} />}</Loaded>
    </Page>
  );
}

function Sections({ intent }: { intent: IntentDetail }): ReactNode {
  const { id, source, result, pending_question, run_id, actions } = intent;
  const side = (
    <>
      <Card title="Timeline" aside={<Link href={path`/audit?intent_id=${id}`}>In the audit log</Link>}>
        <Timeline log={intent.transition_log} />
      </Card>
      <Card title="Details">
        <Facts
          facts={[
            ['ID', <code key="id">{id}</code>],
            ['Kind', words(intent.kind)],
            ['Source', `${words(source.type)} · ${source.id}`],
            ['Made', <Time key="made" at={intent.inserted_at} />],
            ['Took', result?.duration_ms ? duration(result.duration_ms) : null],
          ]}
        />
      </Card>
    </>
  );
  return (
    <Columns side={side}>
      <NextStep intent={intent} />
      {result?.error && (
        <Notice tone="bad" title="It failed">
          {result.error}
        </Notice>
      )}
      <Drafts key={id}>
        {pending_question && run_id && (
          <QuestionCard runId={run_id} question={pending_question} mayAnswer={actions.includes('answer')} />
        )}
      </Drafts>
      {run_id && intent.state === 'completed' && hasConclusion(intent.payload.command) && (
        <RunResult runId={run_id} />
      )}
      <Request intent={intent} />
      <Steering intent={intent} />
      {result?.output != null && !run_id && (
        <Card title="Result" aside={intent.type === 'free-form' && "Its caller's word"}>
          <Block>{JSON.stringify(result.output, null, 2)}</Block>
        </Card>
      )}
    </Columns>
  );
}

function RunResult({ runId }: { runId: string }): ReactNode {
  return (
    <Loaded query={useRun(runId)}>
      {(run) => (
        <>
          <StatusNotice run={run} />
          <Conclusion run={run} />
        </>
      )}
    </Loaded>
  );
}

function Timeline({ log }: { log: LogEntry[] }): ReactNode {
  return (
    <ol className="timeline">
      {log.map(({ to, timestamp, actor, token, reason }, index) => (
        <li key={index} className={toneOf(to)}>
          <div className="row spread">
            <strong>{labelOf(to)}</strong>
            <time dateTime={timestamp} title={exactTime(timestamp)}>
              {clockTime(timestamp)}
            </time>
          </div>
          <p>
            <Text>{reason}</Text>
          </p>
          <Actor actor={actor} token={token} />
        </li>
      ))}
    </ol>
  );
}
