import type { ReactNode } from 'react';
import type { IntentDetail } from '../../api/schemas/intents.ts';
import { Card } from '../ui/page.tsx';
import { Block, Unchecked } from '../ui/text.tsx';

export function PlanCard({ plan }: { plan: NonNullable<IntentDetail['plan']> }): ReactNode {
  return (
    <Card title={`Plan, version ${plan.version}`} aside={<Unchecked />}>
      <Block>{plan.rendered_markdown}</Block>
    </Card>
  );
}
