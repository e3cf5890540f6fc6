import type { ReactNode } from 'react';
import { type SetupFacts, setupHint } from '../../../lib/domain/messages/result/setup-hint.ts';
import { countText, notVerifiedText, testLists } from '../../../lib/domain/messages/result/tests.ts';
import type { TestsRecord } from '../../../lib/domain/outcome/verification.ts';
import { Bullets } from '../ui/facts.tsx';

/** The results of individual tests and checks. */
export function Tests({ hasPatch, ...record }: TestsRecord & { hasPatch: boolean }): ReactNode {
  const { tests, not_verified_because } = record;
  return (
    <>
      {tests && <p>{countText(tests)}</p>}
      {not_verified_because && <p>{notVerifiedText(not_verified_because).replaceAll('`', '')}</p>}
      {testLists(record, { hasPatch }).map(({ title, tests: { first, total } }) => (
        <div key={title}>
          <p>
            <strong>{title}</strong>
          </p>
          <Bullets items={first.map(({ name, note }) => (note ? `${name}: ${note}` : name))} total={total} />
        </div>
      ))}
    </>
  );
}

export function SetupHint(facts: SetupFacts): ReactNode {
  const hint = setupHint(facts, 'github');
  return hint && <p>{hint.replaceAll('`', '')}</p>;
}
