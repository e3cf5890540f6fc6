import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { AUDIT_EVENTS } from '../../../lib/domain/intent/audit-events.ts';
import { AuditEntry } from '../../api/schemas/audit.ts';
import { path } from '../api/client.ts';
import { usePages } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Filter, useFilters } from '../ui/filter.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Paged } from '../ui/states.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Actor, Block, Text, Time } from '../ui/text.tsx';

const COLUMNS: Column<AuditEntry>[] = [
  { name: 'No.', kind: 'number', cell: ({ sequence }) => sequence },
  {
    name: 'Event',
    cell: ({ event, detail }) => <Badge status={event === 'transition' ? String(detail.to) : event} />,
  },
  { name: 'Detail', kind: 'main', cell: (entry) => <Detail entry={entry} /> },
  { name: 'Actor', cell: ({ actor, token }) => <Actor actor={actor} token={token} /> },
  {
    name: 'Intent',
    cell: ({ intent_id }) =>
      intent_id && (
        <Link className="mono" href={path`/intents/${intent_id}`}>
          {intent_id.slice(0, 10)}
        </Link>
      ),
  },
  { name: 'When', cell: ({ timestamp }) => <Time at={timestamp} /> },
];

export function AuditPage(): ReactNode {
  const { event, intent_id } = useFilters();
  const entries = usePages(AuditEntry, 'audit', { event, intent_id });
  return (
    <Page
      title="Audit"
      lead={
        <span>
          Every decision, chained by hash. <code>lathe audit verify</code> checks the chain.
        </span>
      }
      actions={
        <>
          {intent_id && <Link href="/audit">Show all Intents</Link>}
          <Filter name="event" label="Event" options={AUDIT_EVENTS} />
        </>
      }
    >
      <div className="card">
        <Paged
          query={entries}
          empty={
            <Empty icon="audit" title={event || intent_id ? 'No entry matches' : 'Nothing has happened yet'}>
              Requests, approvals, refusals and changes to tokens are all recorded here.
            </Empty>
          }
        >
          {(rows) => <Table name="Audit log" columns={COLUMNS} rows={rows} keyOf={(row) => row.sequence} />}
        </Paged>
      </div>
    </Page>
  );
}

function Detail({ entry }: { entry: AuditEntry }): ReactNode {
  const { event, detail, repository, number } = entry;
  const headline = [detail.reason, detail.name].find((value) => typeof value === 'string') ?? words(event);
  return (
    <details>
      <summary>
        <Text>{headline}</Text>{' '}
        {repository && (
          <span className="muted small">
            <Text>{number ? `${repository}#${number}` : repository}</Text>
          </span>
        )}
      </summary>
      <Block>{JSON.stringify(entry, null, 2)}</Block>
    </details>
  );
}
