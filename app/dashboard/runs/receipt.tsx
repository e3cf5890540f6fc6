import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { startedText } from '../../../lib/domain/messages/result/services.ts';
import type { Receipt, Run } from '../../api/schemas/runs.ts';
import { path } from '../api/client.ts';
import { dollars, duration } from '../text/format.ts';
import { Facts } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { Text, Time } from '../ui/text.tsx';

export function costOf({ cost_usd, is_estimated }: Receipt): string {
  return cost_usd === null ? 'No price' : `${is_estimated ? 'about ' : ''}${dollars(cost_usd)}`;
}

export function ReceiptCard({ run }: { run: Run }): ReactNode {
  const { receipt, sprite_name } = run;
  const spent = Math.min(1, (receipt.cost_usd ?? 0) / receipt.budget_usd);
  const sprite = sprite_name && (
    <Link href={path`/sprites/${sprite_name}`}>
      <Text>{sprite_name}</Text>
    </Link>
  );
  return (
    <Card title="Receipt">
      <p className="muted">
        <strong className="amount">{costOf(receipt)}</strong> of {dollars(receipt.budget_usd)}
      </p>
      <span className="meter accent">
        <span style={{ width: `${100 * spent}%` }} />
      </span>
      <Facts
        facts={[
          ['Runner', receipt.runner],
          ['Model', receipt.model],
          ['Requests', receipt.requests],
          ['Tokens in', receipt.input_tokens.toLocaleString('en')],
          ['Tokens cached', receipt.cached_tokens.toLocaleString('en')],
          ['Tokens out', receipt.output_tokens.toLocaleString('en')],
          ['Started', <Time key="started" at={run.started_at} />],
          ['Took', receipt.duration_ms !== null && duration(receipt.duration_ms)],
          ['Sandbox', receipt.sandbox],
          ['Services', startedText(run.services)],
          ['Sprite', sprite],
          ['Requested by', receipt.requester],
          ['Approved by', receipt.approver],
        ]}
      />
    </Card>
  );
}
