import type { ReactNode } from 'react';
import { SkillProposal } from '../../api/schemas/library.ts';
import { useList } from '../api/queries.ts';
import { repoPath } from '../repos/addresses.ts';
import { words } from '../text/format.ts';
import { Bullets } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { OutsideLink } from '../ui/text.tsx';

export function OpenProposals({ repo }: { repo: string }): ReactNode {
  const query = useList(SkillProposal, repoPath(repo, 'skill-proposals'));
  return (
    <Card title="Open proposals">
      <Loaded query={query}>
        {(proposals) => (
          <>
            {proposals.length === 0 && <p className="muted">No change to the skills waits for review.</p>}
            {proposals.map(({ pull_request: { number, url }, changes }) => (
              <div key={number}>
                <OutsideLink url={url}>{`Pull request #${number}`}</OutsideLink>
                <Bullets items={changes.map(lineOf)} />
              </div>
            ))}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function lineOf({ action, name, description }: SkillProposal['changes'][number]): string {
  return [`${words(action)} ${name}`, description].filter(Boolean).join(': ');
}
