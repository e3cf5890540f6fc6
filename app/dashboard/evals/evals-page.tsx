import type { ReactNode } from 'react';
import { EvalBrief } from '../../api/schemas/evals.ts';
import { usePages } from '../api/queries.ts';
import { pageOf, repoPath } from '../repos/addresses.ts';
import { RepoPage } from '../repos/repo-page.tsx';
import { figuresIn } from '../text/comparison.ts';
import { count, dollars } from '../text/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Empty, Paged } from '../ui/states.tsx';
import { type Column, Headline, Table } from '../ui/table.tsx';
import { Time } from '../ui/text.tsx';
import { passesOf, titleOf, verdictOf } from './wording.ts';

export function EvalsPage(): ReactNode {
  return (
    <RepoPage
      section="evals"
      lead="Whether a change to the harness helps, on the same tasks with and without it."
    >
      {({ repo }) => <EvalList key={repo} repo={repo} />}
    </RepoPage>
  );
}

function EvalList({ repo }: { repo: string }): ReactNode {
  const evals = usePages(EvalBrief, repoPath(repo, 'evals'));
  const empty = (
    <Empty icon="evals" title="No evals yet">
      Comment <code>/lathe eval</code> on a pull request against the control branch. It appears here once it
      has ended.
    </Empty>
  );
  return (
    <div className="card">
      <Paged query={evals} empty={empty}>
        {(rows) => <Table name="Evals" columns={columnsFor(repo)} rows={rows} keyOf={({ id }) => id} />}
      </Paged>
    </div>
  );
}

function columnsFor(repo: string): Column<EvalBrief>[] {
  return [
    {
      name: 'Eval',
      kind: 'main',
      cell: (record) => (
        <Headline href={pageOf('evals', { repo, name: record.id })} title={titleOf(record)}>
          {summaryOf(record)}
        </Headline>
      ),
    },
    { name: 'Verdict', cell: (record) => <Badge status={verdictOf(record)} /> },
    { name: 'Cost', kind: 'number', cell: ({ cost_usd }) => dollars(cost_usd) },
    { name: 'Started', cell: ({ started_at }) => <Time at={started_at} /> },
  ];
}

function summaryOf(record: EvalBrief): string {
  if (!record.comparison) return `${passesOf(record)} on ${count(record.fixture_count, 'fixture')}`;
  const { Effect, Fixtures } = figuresIn(record.comparison);
  return [Effect, Fixtures].filter(Boolean).join(' · ');
}
