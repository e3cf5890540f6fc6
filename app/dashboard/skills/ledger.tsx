import type { ReactNode } from 'react';
import type { RepoSkill } from '../../api/schemas/library.ts';
import { words } from '../text/format.ts';
import { Facts } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { Block, Prose, Time } from '../ui/text.tsx';

/** A skill's history. Runs are not linked, since they may be local or another server's. */
export function Ledger({ lines }: { lines: RepoSkill['ledger'] }): ReactNode {
  if (lines.length === 0) {
    return (
      <Card title="Ledger">
        <p className="muted">Lathe keeps a ledger only for the skills that it proposed.</p>
      </Card>
    );
  }
  return (
    <Card title="Ledger" aside="Oldest first">
      <ol className="timeline ledger">
        {lines.map((line, index) => (
          <li key={index} className="neutral">
            <div className="row spread">
              <strong>{words(line.action)}</strong>
              <Time at={line.timestamp} />
            </div>
            <Prose>{line.reason}</Prose>
            <Facts
              facts={[
                ['Evidence', line.evidence && <Block>{line.evidence}</Block>],
                ['Found in', line.evidence_run_id],
                ['Learned from', line.sources.join(', ')],
                ['Proposed by', line.proposed_by],
                ['Replaces', line.absorbs.join(', ')],
                ['Merged into', line.absorbed_into],
              ]}
            />
          </li>
        ))}
      </ol>
    </Card>
  );
}
