import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Reflection } from '../../api/schemas/library.ts';
import type { Run } from '../../api/schemas/runs.ts';
import { ComparisonCard } from '../evals/comparison.tsx';
import { pageOf } from '../repos/addresses.ts';
import { words } from '../text/format.ts';
import { Bullets } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { Text } from '../ui/text.tsx';

/** What a run of `learn`, `curate` or `eval` has in place of a patch. */
export function Conclusion({ run: { id, repo, reflection, comparison } }: { run: Run }): ReactNode {
  if (comparison) {
    const link = <Link href={pageOf('evals', { repo, name: id })}>Each fixture's result</Link>;
    return <ComparisonCard comparison={comparison} aside={link} />;
  }
  return reflection && reflection.proposals.length > 0 && <Proposals {...reflection} />;
}

function Proposals({ proposals, faults, is_rejected }: Reflection): ReactNode {
  return (
    <Card title="Proposals" aside={is_rejected && 'A set lands whole or not at all'}>
      {proposals.map(({ action, name, faults: problems }, index) => (
        <div key={index}>
          <strong>
            <Text>{`${words(action)} ${name}`}</Text>
          </strong>
          <div className="toned bad">
            <Bullets items={problems} />
          </div>
          {is_rejected && problems.length === 0 && <p className="muted">Rejected with its set.</p>}
        </div>
      ))}
      {faults.length > 0 && (
        <div className="toned bad">
          <Bullets items={faults} />
        </div>
      )}
    </Card>
  );
}
