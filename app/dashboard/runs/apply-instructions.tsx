import type { ReactNode } from 'react';
import type { Run } from '../../api/schemas/runs.ts';
import { Bullets } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { Block, Prose } from '../ui/text.tsx';

/** A patch that is applied by hand passes no gate, so its risks come before the command. */
export function ApplyInstructions({ run: { obstacle, holds, apply_command } }: { run: Run }): ReactNode {
  if (!obstacle && !apply_command) return null;
  return (
    <Card title="Applying the patch">
      {obstacle && <Prose>{obstacle}</Prose>}
      {holds.length > 0 && (
        <Notice tone="waiting" title="Read the patch before you apply it">
          {holds.map(({ reason, paths, path_count }) => (
            <div key={reason}>
              {reason}
              {paths.length > 0 && <Bullets items={paths} total={path_count} />}
            </div>
          ))}
        </Notice>
      )}
      {apply_command && (
        <>
          <p>Run this at the root of a checkout of the branch:</p>
          <Block>{apply_command}</Block>
        </>
      )}
    </Card>
  );
}
