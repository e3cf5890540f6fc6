import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { shortSha } from '../../../lib/domain/messages/text/format.ts';
import { Eval } from '../../api/schemas/evals.ts';
import { path, read } from '../api/client.ts';
import { type Item, repoPath } from '../repos/addresses.ts';
import { dollars, words } from '../text/format.ts';
import { VERDICT_TONES } from '../text/outcome.ts';
import { Badge } from '../ui/badge.tsx';
import { Facts } from '../ui/facts.tsx';
import { Card, Columns, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Text, Time } from '../ui/text.tsx';
import { ComparisonCard } from './comparison.tsx';
import { Fixtures } from './fixtures.tsx';
import { passesOf, titleOf, verdictOf } from './wording.ts';

export function EvalPage({ repo, name }: Item): ReactNode {
  const source = repoPath(repo, 'evals', name);
  const query = useQuery({ queryKey: [source], queryFn: () => read(Eval, `/api/${source}`) });
  return (
    <Page
      title={query.data ? titleOf(query.data) : 'Eval'}
      parent={{ href: path`/evals?repo=${repo}`, name: 'Evals' }}
      lead={
        <>
          {query.data && <Badge status={verdictOf(query.data)} />}
          <Text>{repo}</Text>
        </>
      }
    >
      <Loaded query={query}>{(record) => <Sections record={record} />}</Loaded>
    </Page>
  );
}

function Sections({ record }: { record: Eval }): ReactNode {
  const { comparison, baseline_commit } = record;
  const details = (
    <Card title="Details">
      <Facts
        facts={[
          ['ID', record.id],
          ['Candidate', shortSha(record.candidate_commit)],
          ['Baseline', baseline_commit && shortSha(baseline_commit)],
          ['Runner', record.runner],
          ['Model', record.model],
          ['Cost in all', dollars(record.cost_usd)],
          ['Started', <Time key="started" at={record.started_at} />],
        ]}
      />
    </Card>
  );
  return (
    <Columns side={details}>
      {record.is_dry && (
        <Notice tone="waiting" title="No agent ran">
          This dry run says nothing about the harness.
        </Notice>
      )}
      {comparison ? (
        <>
          <Notice tone={VERDICT_TONES[comparison.verdict]} title={words(comparison.verdict)}>
            {comparison.reason}
          </Notice>
          <ComparisonCard comparison={comparison} />
        </>
      ) : (
        <Notice tone="neutral" title={passesOf(record)}>
          Nothing was compared, so there is no verdict.
        </Notice>
      )}
      <Fixtures record={record} />
    </Columns>
  );
}
