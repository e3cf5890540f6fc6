import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { STATES } from '../../../lib/domain/intent/states.ts';
import { IntentBrief } from '../../api/schemas/intents.ts';
import { path } from '../api/client.ts';
import { usePages } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { Badge, Level } from '../ui/badge.tsx';
import { Filter, useFilters } from '../ui/filter.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Paged } from '../ui/states.tsx';
import { type Column, Headline, Table } from '../ui/table.tsx';
import { Time } from '../ui/text.tsx';
import { originOf } from './origin.tsx';

const COLUMNS: Column<IntentBrief>[] = [
  {
    name: 'Request',
    kind: 'main',
    cell: (intent) => (
      <Headline href={path`/intents/${intent.id}`} title={intent.summary || intent.id}>
        {originOf(intent)}
      </Headline>
    ),
  },
  { name: 'State', cell: ({ state }) => <Badge status={state} /> },
  { name: 'Level', cell: ({ classification }) => <Level level={classification} /> },
  { name: 'Kind', cell: ({ kind }) => words(kind) },
  { name: 'Made', cell: ({ inserted_at }) => <Time at={inserted_at} /> },
];

export function IntentsPage(): ReactNode {
  const { state, kind, source_type } = useFilters();
  const intents = usePages(IntentBrief, 'intents', { state, kind, source_type });
  const empty =
    state || kind || source_type ? (
      <Empty icon="intents" title="No Intent matches">
        <Link href="/intents">Clear the filters</Link> to see them all.
      </Empty>
    ) : (
      <Empty icon="intents" title="No Intents yet">
        Comment <code>/lathe process</code> on a pull request, or label an issue <code>lathe</code>.
      </Empty>
    );
  return (
    <Page
      title="Intents"
      lead="Every request, and how far it has come."
      actions={
        <>
          <Filter name="state" label="State" options={STATES} />
          <Filter name="kind" label="Kind" options={IntentBrief.shape.kind.options} />
          <Filter name="source_type" label="Source" options={IntentBrief.shape.source.shape.type.options} />
        </>
      }
    >
      <div className="card">
        <Paged query={intents} empty={empty}>
          {(rows) => <Table name="Intents" columns={COLUMNS} rows={rows} keyOf={({ id }) => id} />}
        </Paged>
      </div>
    </Page>
  );
}
