import type { ReactNode } from 'react';
import { Text } from './text.tsx';

export type Fact = [name: string, value: ReactNode];

/** Names and values. A fact without a value is left out. */
export function Facts({ facts }: { facts: Fact[] }): ReactNode {
  return (
    <dl className="facts">
      {facts
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>
              <Text>{name}</Text>
            </dt>
            <dd>{typeof value === 'string' ? <Text>{value}</Text> : value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** With a `total`, the items are only the start of a list. */
export function Bullets({ items, total = 0 }: { items: string[]; total?: number }): ReactNode {
  return (
    <ul className="bullets">
      {items.map((item, index) => (
        <li key={index}>
          <Text>{item}</Text>
        </li>
      ))}
      {total > items.length && <li>and {(total - items.length).toLocaleString('en')} more</li>}
    </ul>
  );
}
