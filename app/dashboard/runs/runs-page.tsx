import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Run } from '../../api/schemas/runs.ts';
import { usePages } from '../api/queries.ts';
import { Filter, useFilters } from '../ui/filter.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Paged } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { NoRuns, RunTable } from './run-table.tsx';

export function RunsPage(): ReactNode {
  const { status, sprite_name } = useFilters();
  const runs = usePages(Run, 'runs', { status, sprite_name });
  const noMatch = (
    <Empty icon="runs" title="No run matches">
      <Link href="/runs">Clear the filters</Link> to see them all.
    </Empty>
  );
  return (
    <Page
      title="Runs"
      lead={
        <Text>
          {sprite_name ? `On the Sprite ${sprite_name}.` : 'What the agents did, as Lathe observed it.'}
        </Text>
      }
      actions={<Filter name="status" label="Status" options={Run.shape.status.options} />}
    >
      <div className="card">
        <Paged query={runs} empty={status || sprite_name ? noMatch : <NoRuns />}>
          {(rows) => <RunTable runs={rows} />}
        </Paged>
      </div>
    </Page>
  );
}
