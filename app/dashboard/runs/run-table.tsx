import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Run } from '../../api/schemas/runs.ts';
import { path } from '../api/client.ts';
import { placeOf } from '../intents/origin.tsx';
import { duration } from '../text/format.ts';
import { shownStatus } from '../text/outcome.ts';
import { Badge } from '../ui/badge.tsx';
import { Empty } from '../ui/states.tsx';
import { type Column, Headline, Table } from '../ui/table.tsx';
import { Time } from '../ui/text.tsx';
import { costOf } from './receipt.tsx';

const COLUMNS: Column<Run>[] = [
  {
    name: 'Run',
    kind: 'main',
    cell: (run) => (
      <Headline href={path`/runs/${run.id}`} title={run.summary || run.id}>
        {[placeOf(run), run.outcome?.title].filter(Boolean).join(' · ')}
      </Headline>
    ),
  },
  { name: 'Status', cell: (run) => <Badge status={shownStatus(run)} /> },
  { name: 'Cost', kind: 'number', cell: ({ receipt }) => costOf(receipt) },
  {
    name: 'Took',
    kind: 'number',
    cell: ({ receipt }) => (receipt.duration_ms === null ? '–' : duration(receipt.duration_ms)),
  },
  { name: 'Started', cell: ({ started_at }) => <Time at={started_at} /> },
];

export function RunTable({ runs }: { runs: Run[] }): ReactNode {
  return <Table name="Runs" columns={COLUMNS} rows={runs} keyOf={({ id }) => id} />;
}

export function NoRuns(): ReactNode {
  return (
    <Empty icon="runs" title="No runs yet">
      Comment <code>/lathe process</code> on a pull request, or give a <Link href="/sprites">Sprite</Link> a
      task. A run starts once that is approved.
    </Empty>
  );
}
