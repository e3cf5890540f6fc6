import type { ReactNode } from 'react';
import type { Run } from '../../api/schemas/runs.ts';
import { Card } from '../ui/page.tsx';

export function Downloads({ run: { downloads } }: { run: Run }): ReactNode {
  if (downloads.length === 0) return null;
  return (
    <Card title="Downloads" aside="For an operator, for 7 days">
      {downloads.map(({ name, path, holds }) => (
        <p key={name}>
          <a href={path} download>
            {name}
          </a>{' '}
          <span className="muted">{holds}</span>
        </p>
      ))}
    </Card>
  );
}
