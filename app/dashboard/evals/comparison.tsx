import type { ReactNode } from 'react';
import type { Comparison } from '../../api/schemas/evals.ts';
import { figuresIn } from '../text/comparison.ts';
import { Facts } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';

export function ComparisonCard({
  comparison,
  aside,
}: {
  comparison: Comparison;
  aside?: ReactNode;
}): ReactNode {
  return (
    <Card title="Comparison" aside={aside}>
      <Facts facts={Object.entries(figuresIn(comparison))} />
      <p className="muted">
        The effect is the candidate's pass rate less the baseline's, over the fixtures that count. p is how
        often chance alone would give at least such a gain.
      </p>
    </Card>
  );
}
