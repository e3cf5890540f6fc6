import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Run } from '../../api/schemas/runs.ts';
import { path } from '../api/client.ts';
import { useIntent, usePages } from '../api/queries.ts';
import { Origin } from '../intents/origin.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded, Paged } from '../ui/states.tsx';
import { Text, Time } from '../ui/text.tsx';
import { Drafts } from './drafts.tsx';
import { QuestionCard } from './question.tsx';

export function QuestionsPage(): ReactNode {
  const asking = usePages(Run, 'runs', { status: 'blocked_waiting_for_user' });
  const empty = (
    <div className="card">
      <Empty icon="questions" title="No questions">
        When an agent needs a decision, its run pauses and the question appears here.
      </Empty>
    </div>
  );
  return (
    <Page title="Questions" lead="Runs that have paused until someone answers.">
      <Drafts>
        <Paged query={asking} empty={empty}>
          {(runs) => runs.map((run) => <OpenQuestion key={run.id} run={run} />)}
        </Paged>
      </Drafts>
    </Page>
  );
}

function OpenQuestion({ run }: { run: Run }): ReactNode {
  return (
    <Loaded query={useIntent(run.intent_id)}>
      {({ actions }) =>
        run.question && (
          <QuestionCard runId={run.id} question={run.question} mayAnswer={actions.includes('answer')}>
            <div className="row muted">
              <Link href={path`/runs/${run.id}`}>
                <Text>{run.summary}</Text>
              </Link>
              <Origin {...run} />
              <Time at={run.updated_at} />
            </div>
          </QuestionCard>
        )
      }
    </Loaded>
  );
}
