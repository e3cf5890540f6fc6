import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { labelOf, toneOf } from '../ui/badge.tsx';

/** A ring chart. It is hidden from screen readers, since the figure beside it says the same. */
export function Ring({ rate }: { rate: number }): ReactNode {
  return (
    <svg className="ring" viewBox="0 0 40 40" aria-hidden="true">
      <circle cx="20" cy="20" r="17" />
      {rate > 0 && <circle cx="20" cy="20" r="17" pathLength="1" strokeDasharray={`${rate} 1`} />}
    </svg>
  );
}

export function Bars({ bars }: { bars: { status: string; amount: number; href: string }[] }): ReactNode {
  const total = bars.reduce((sum, bar) => sum + bar.amount, 0) || 1;
  return (
    <ul className="bars">
      {bars.map(({ status, amount, href }) => (
        <li key={status}>
          <Link href={href}>{labelOf(status)}</Link>
          <span className={`meter ${toneOf(status)}`}>
            <span style={{ width: `${(100 * amount) / total}%` }} />
          </span>
          <strong>{amount}</strong>
        </li>
      ))}
    </ul>
  );
}
