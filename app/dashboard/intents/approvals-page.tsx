import type { ReactNode } from 'react';
import { Link, Redirect } from 'wouter';
import { IntentBrief } from '../../api/schemas/intents.ts';
import { path } from '../api/client.ts';
import { useIntent, usePages } from '../api/queries.ts';
import { Badge, Level } from '../ui/badge.tsx';
import { useFilters } from '../ui/filter.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded, Paged } from '../ui/states.tsx';
import { Actor, Text, Time } from '../ui/text.tsx';
import { IntentActions } from './actions.tsx';
import { NextStep, RunLink } from './next-step.tsx';
import { Origin, originOf } from './origin.tsx';
import { Request } from './request.tsx';

/** The open request is named in the URL, so that another cannot take its place under the Approve button. */
export function ApprovalsPage(): ReactNode {
  const { id } = useFilters();
  const waiting = usePages(IntentBrief, 'intents', { state: 'awaiting_approval' });
  const first = waiting.isFetchedAfterMount ? waiting.data?.[0] : undefined;
  const empty = (
    <Empty icon="check" title="Nothing waits for approval">
      A request appears here as soon as someone comments <code>/lathe process</code>, or a patch is held.
    </Empty>
  );
  return (
    <Page
      title="Approvals"
      lead="Nothing changes without approval, and an approval covers exactly what is shown."
    >
      {!id && first && <Redirect replace to={path`/approvals?id=${first.id}`} />}
      <div className={id && 'inbox'}>
        <div className="card">
          <Paged query={waiting} empty={empty}>
            {(intents) => <Inbox intents={intents} openId={id} />}
          </Paged>
        </div>
        {id && <OpenRequest key={id} id={id} />}
      </div>
    </Page>
  );
}

function Inbox({ intents, openId }: { intents: IntentBrief[]; openId?: string }): ReactNode {
  return (
    <ul className="inbox-list" aria-label="Waiting for approval">
      {intents.map((intent) => (
        <li key={intent.id}>
          <Link
            href={path`/approvals?id=${intent.id}`}
            aria-current={intent.id === openId}
            onClick={() => window.scrollTo(0, 0)}
          >
            <span className="headline">
              <Text>{intent.summary || intent.id}</Text>
            </span>
            <small>
              <Text>{originOf(intent)}</Text>
            </small>
            <span className="row spread">
              <Level level={intent.classification} />
              <Time at={intent.inserted_at} />
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}

function OpenRequest({ id }: { id: string }): ReactNode {
  return (
    <div className="stack">
      <Loaded query={useIntent(id)}>
        {(intent) => (
          <>
            <section className="card card-body" aria-label="Decision">
              <div className="row">
                <span role="status">
                  <Badge status={intent.state} />
                </span>
                <Level level={intent.classification} />
              </div>
              <h2 className="large">
                <Text>{intent.summary}</Text>
              </h2>
              <div className="row muted">
                {intent.transition_log[0] && (
                  <span>
                    Asked by <Actor {...intent.transition_log[0]} />
                  </span>
                )}
                <Origin {...intent} />
                <Link href={path`/intents/${id}`}>Timeline</Link>
              </div>
              <div className="row">
                <IntentActions intent={intent} />
                <RunLink intent={intent} />
              </div>
            </section>
            <NextStep intent={intent} />
            <Request intent={intent} />
          </>
        )}
      </Loaded>
    </div>
  );
}
