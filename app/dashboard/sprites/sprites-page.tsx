import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { Fleet, Sprite, type Worker } from '../../api/schemas/fleet.ts';
import { call, path, read, send } from '../api/client.ts';
import { useHasRole } from '../api/login.ts';
import { usePages } from '../api/queries.ts';
import { count } from '../text/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Action, Field, type Values } from '../ui/form.tsx';
import { Card, Page } from '../ui/page.tsx';
import { Empty, Loaded, Paged } from '../ui/states.tsx';
import { type Column, Headline, Table } from '../ui/table.tsx';
import { Text, Time } from '../ui/text.tsx';
import { statusOf } from './status.ts';

/** Workers are polled, since a heartbeat sends no event. */
const WORKERS_POLL_MS = 15_000;

const SPRITE_COLUMNS: Column<Sprite>[] = [
  {
    name: 'Sprite',
    kind: 'main',
    cell: ({ id, repo, is_reserved, failure_count }) => (
      <Headline href={path`/sprites/${id}`} title={id}>
        <Text>{repo ?? 'Any repository'}</Text>
        {is_reserved && ' · Reserved for the terminal'}
        {failure_count > 0 && <span className="toned bad"> · {count(failure_count, 'failure')}</span>}
      </Headline>
    ),
  },
  { name: 'Status', cell: (sprite) => <Badge status={statusOf(sprite)} /> },
  { name: 'Worker', cell: ({ worker }) => <Text>{worker ?? '–'}</Text> },
  { name: 'Run', cell: ({ run_id }) => run_id && <Link href={path`/runs/${run_id}`}>Follow</Link> },
  { name: 'Changed', cell: ({ updated_at }) => <Time at={updated_at} /> },
];

const WORKER_COLUMNS: Column<Worker>[] = [
  {
    name: 'Worker',
    kind: 'main',
    cell: ({ id, host }) => (
      <>
        <span className="headline">
          <Text>{id}</Text>
        </span>
        <small>
          <Text>{host}</Text>
        </small>
      </>
    ),
  },
  { name: 'Status', cell: ({ is_draining }) => <Badge status={is_draining ? 'draining' : 'alive'} /> },
  { name: 'Runs at once', kind: 'number', cell: ({ concurrency }) => concurrency },
  { name: 'Sandbox', cell: ({ sandbox }) => sandbox },
  { name: 'Seen', cell: ({ last_seen_at }) => <Time at={last_seen_at} /> },
];

export function SpritesPage(): ReactNode {
  const sprites = usePages(Sprite, 'sprites');
  const fleet = useQuery({
    queryKey: ['fleet'],
    queryFn: () => read(Fleet, '/api/fleet'),
    refetchInterval: WORKERS_POLL_MS,
  });
  return (
    <Page
      title="Sprites"
      lead="Agent slots on your workers. A warm one has its workspace ready."
      actions={useHasRole('operator') && <FleetActions />}
    >
      <div className="card">
        <Paged
          query={sprites}
          empty={
            <Empty icon="sprites" title="No Sprites yet">
              They appear as work needs them. An operator can also make one, to keep a repository warm.
            </Empty>
          }
        >
          {(rows) => <Table name="Sprites" columns={SPRITE_COLUMNS} rows={rows} keyOf={({ id }) => id} />}
        </Paged>
      </div>
      <Card title="Workers" isFlush>
        <Loaded query={fleet}>
          {({ workers }) =>
            workers.length > 0 ? (
              <Table name="Workers" columns={WORKER_COLUMNS} rows={workers} keyOf={({ id }) => id} />
            ) : (
              <Empty icon="warning" title="No worker is alive">
                Start one with <code>lathe worker</code>.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function FleetActions(): ReactNode {
  const [, navigate] = useLocation();
  async function create({ name, repo }: Values): Promise<void> {
    const { id } = await send(Sprite, 'POST', '/api/sprites', { name, tags: { repo } });
    navigate(path`/sprites/${id}`);
  }
  return (
    <>
      <Action act={() => call('POST', '/api/fleet/audit')} done="Reconciling.">
        Reconcile all
      </Action>
      <Dialog opener="New Sprite" openerClass="primary" title="New Sprite" action="Create" submit={create}>
        <Field label="Name" name="name" required hint="Small letters, digits, - and _." />
        <Field
          label="Repository"
          name="repo"
          placeholder="owner/name"
          hint="Optional. Waking the Sprite then prepares this repository's workspace."
        />
      </Dialog>
    </>
  );
}
