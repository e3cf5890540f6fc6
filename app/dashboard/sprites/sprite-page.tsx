import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { Deletion, Sprite } from '../../api/schemas/fleet.ts';
import { call, path, read, send } from '../api/client.ts';
import { useHasRole } from '../api/login.ts';
import { exactTime } from '../text/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Facts } from '../ui/facts.tsx';
import { Action } from '../ui/form.tsx';
import { Card, Columns, Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Text, Time } from '../ui/text.tsx';
import { Skills } from './skills.tsx';
import { statusOf } from './status.ts';
import { Tags } from './tags.tsx';
import { TaskForm } from './task-form.tsx';
import { Terminal } from './terminal.tsx';

export function SpritePage({ id }: { id: string }): ReactNode {
  const query = useQuery({ queryKey: ['sprite', id], queryFn: () => read(Sprite, path`/api/sprites/${id}`) });
  const isOperator = useHasRole('operator');
  return (
    <Page
      title={id}
      parent={{ href: '/sprites', name: 'Sprites' }}
      lead={
        query.data && (
          <>
            <span role="status">
              <Badge status={statusOf(query.data)} />
            </span>
            <Text>{query.data.repo ?? 'Any repository'}</Text>
          </>
        )
      }
      actions={isOperator && query.data && <Operations {...query.data} />}
    >
      <Loaded query={query}>
        {(sprite) => (
          <Columns
            side={
              <>
                <Details {...sprite} />
                <Tags sprite={sprite} />
                <Skills sprite={sprite} />
              </>
            }
          >
            {sprite.last_error && (
              <Notice tone="bad" title="Its last operation failed">
                {sprite.last_error}
              </Notice>
            )}
            <Terminal sprite={sprite} />
            {sprite.is_reserved && <Reservation {...sprite} />}
            {isOperator && <TaskForm sprite={sprite} />}
          </Columns>
        )}
      </Loaded>
    </Page>
  );
}

function Operations({ id, status, activity }: Sprite): ReactNode {
  const [, navigate] = useLocation();
  const operate = (name: string): Promise<unknown> => call('POST', path`/api/sprites/${id}/${name}`);
  async function askToDelete(): Promise<void> {
    const { intent_id } = await send(Deletion, 'DELETE', path`/api/sprites/${id}`);
    navigate(path`/intents/${intent_id}`);
  }
  return (
    <>
      {status === 'cold' && !activity && (
        <Action className="primary" act={() => operate('wake')}>
          Wake
        </Action>
      )}
      {(status === 'warm' || activity === 'wake' || activity === 'exec') && (
        <Action act={() => operate('sleep')}>Sleep</Action>
      )}
      <Action act={() => operate('reconcile')} done="Reconciling.">
        Reconcile
      </Action>
      <Dialog
        opener="Delete"
        title="Delete this Sprite?"
        action="Ask to delete"
        isDangerous
        submit={askToDelete}
      >
        <p>This makes a dangerous Intent. The Sprite and its workspace go once an admin has approved it.</p>
      </Dialog>
    </>
  );
}

function Reservation({ goes_cold_at }: Sprite): ReactNode {
  return (
    <Notice tone="neutral" title="Reserved for the terminal">
      No task takes this Sprite. Its files stay until it is put to sleep or its worker stops.
      {goes_cold_at && ` Without another command, they are deleted on ${exactTime(goes_cold_at)}.`}
    </Notice>
  );
}

function Details({ id, worker, run_id, failure_count, last_observed_at, started_at }: Sprite): ReactNode {
  return (
    <Card title="Details" aside={<Link href={path`/runs?sprite_name=${id}`}>Its runs</Link>}>
      <Facts
        facts={[
          ['Worker', worker ?? 'None'],
          ['Run', run_id && <Link href={path`/runs/${run_id}`}>Follow it</Link>],
          ['Failures', failure_count],
          ['Observed', last_observed_at && <Time at={last_observed_at} />],
          ['Made', <Time key="made" at={started_at} />],
        ]}
      />
    </Card>
  );
}
