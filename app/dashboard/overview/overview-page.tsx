import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Overview } from '../../api/schemas/overview.ts';
import { Run } from '../../api/schemas/runs.ts';
import { useOverview, usePages } from '../api/queries.ts';
import { NoRuns, RunTable } from '../runs/run-table.tsx';
import { count, dollars } from '../text/format.ts';
import { Card, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Bars, Ring } from './charts.tsx';
import { DayChart } from './day-chart.tsx';

const PERIODS = [7, 14, 30, 90];

export function OverviewPage(): ReactNode {
  const [days, setDays] = useState(14);
  const overview = useOverview(days);
  const runs = usePages(Run, 'runs', { limit: 5 });
  return (
    <Page
      title="Overview"
      lead="What waits for you, what is running, and what it has cost."
      actions={
        <select aria-label="Period" value={days} onChange={(event) => setDays(Number(event.target.value))}>
          {PERIODS.map((period) => (
            <option key={period} value={period}>
              Last {period} days
            </option>
          ))}
        </select>
      }
    >
      <Loaded query={overview}>
        {(data) => (
          <>
            {data.fleet.workers.length === 0 && (
              <Notice tone="waiting" title="No worker is alive">
                Approved work waits until you start one with <code>lathe worker</code>.
              </Notice>
            )}
            <Figures {...data} />
            <History {...data} />
            <QueueAndFleet {...data} />
          </>
        )}
      </Loaded>
      <Card title="Latest runs" aside={<Link href="/runs">All runs</Link>} isFlush>
        <Loaded query={runs}>{(rows) => (rows.length > 0 ? <RunTable runs={rows} /> : <NoRuns />)}</Loaded>
      </Card>
    </Page>
  );
}

function Figures({ queue, totals, days, daily_budget_usd }: Overview): ReactNode {
  const today = `${dollars(days.at(-1)?.spend_usd ?? 0)} today`;
  return (
    <div className="figures">
      <Figure name="Waiting for you" value={String(queue.awaiting_approval + queue.waiting_for_input)}>
        <Link href="/approvals">{count(queue.awaiting_approval, 'approval')}</Link>,{' '}
        <Link href="/questions">{count(queue.waiting_for_input, 'question')}</Link>
      </Figure>
      <Figure name="Spend" value={dollars(totals.spend_usd)}>
        {daily_budget_usd === null ? today : `${today}, of ${dollars(daily_budget_usd)}`}
      </Figure>
      <Figure name="Success rate" value={percent(totals.success_rate)} rate={totals.success_rate}>
        {totals.succeeded} of {count(totals.succeeded + totals.failed, 'run')}
      </Figure>
      <Figure name="Merge rate" value={percent(totals.merge_rate)} rate={totals.merge_rate}>
        {totals.merged} of {count(totals.merged + totals.closed, 'closed PR')}
      </Figure>
    </div>
  );
}

interface FigureProps {
  name: string;
  value: string;
  rate?: number | null;
  children: ReactNode;
}

function Figure({ name, value, rate, children }: FigureProps): ReactNode {
  return (
    <section className="card figure">
      <h2>{name}</h2>
      <strong>{value}</strong>
      <p>{children}</p>
      {rate !== undefined && <Ring rate={rate ?? 0} />}
    </section>
  );
}

function History({ days }: Overview): ReactNode {
  return (
    <div className="pair">
      <DayChart
        title="Spend by day"
        days={days}
        series={[{ key: 'spend_usd', name: 'Spend', tone: 'accent' }]}
        format={dollars}
        leastTop={0.1}
      />
      <DayChart
        title="Runs by day"
        days={days}
        series={[
          { key: 'succeeded', name: 'Succeeded', tone: 'good' },
          { key: 'failed', name: 'Failed', tone: 'bad' },
          { key: 'canceled', name: 'Canceled', tone: 'neutral' },
        ]}
        format={String}
        leastTop={4}
      />
    </div>
  );
}

function QueueAndFleet({ queue, fleet }: Overview): ReactNode {
  const slots = fleet.workers.reduce((sum, worker) => sum + worker.concurrency, 0);
  const states = ['awaiting_approval', 'approved', 'running', 'waiting_for_input', 'blocked'] as const;
  const statuses = ['running', 'warm', 'cold'] as const;
  return (
    <div className="pair">
      <Card title="Queue">
        <Bars
          bars={states.map((status) => ({ status, amount: queue[status], href: `/intents?state=${status}` }))}
        />
      </Card>
      <Card title="Fleet" aside={count(fleet.total, 'Sprite')}>
        <Bars
          bars={statuses.map((status) => ({ status, amount: fleet.by_state[status] ?? 0, href: '/sprites' }))}
        />
        <p className="muted">
          {count(fleet.workers.length, 'worker')} alive, with room for {count(slots, 'run')} at once.
        </p>
      </Card>
    </div>
  );
}

function percent(rate: number | null): string {
  return rate === null ? '–' : `${Math.round(rate * 100)}%`;
}
