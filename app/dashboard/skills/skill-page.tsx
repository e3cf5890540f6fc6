import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { RepoSkill } from '../../api/schemas/library.ts';
import { path, read } from '../api/client.ts';
import { type Item, pageOf, repoPath } from '../repos/addresses.ts';
import { count, words } from '../text/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Facts } from '../ui/facts.tsx';
import { useFilters } from '../ui/filter.tsx';
import { Card, Columns, Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Block, Text } from '../ui/text.tsx';
import { Ledger } from './ledger.tsx';
import { OutcomesCard } from './outcomes.tsx';

const MEANINGS: Record<RepoSkill['state'], string> = {
  unmanaged: "It is a person's own. Lathe never changes or archives it.",
  archived: 'No agent is given it. To restore it, move its folder back out of the archive.',
  probation: 'It is too new to be judged by its use.',
  mature: 'It has passed its probation, and agents use it.',
  unused: 'No agent has loaded or viewed it, so it is due for the archive.',
  surplus: 'There are more skills than the capacity, and others are loaded more. It is due for the archive.',
};

export function SkillPage({ repo, name }: Item): ReactNode {
  const { archived } = useFilters();
  const source = repoPath(repo, 'skills', name);
  const query = useQuery({
    queryKey: [source, archived],
    queryFn: () => read(RepoSkill, `/api/${source}`, { archived }),
  });
  return (
    <Page
      title={name}
      parent={{ href: path`/skills?repo=${repo}`, name: 'Skills' }}
      lead={
        <>
          {query.data && <Badge status={query.data.state} />}
          <Text>{repo}</Text>
        </>
      }
    >
      <Loaded query={query}>
        {(skill) => (
          <Columns side={<VerdictAndUse repo={repo} skill={skill} />}>
            <Card title="SKILL.md">
              <Block>{skill.manifest}</Block>
            </Card>
            <OutcomesCard skill={skill} />
            <Ledger lines={skill.ledger} />
          </Columns>
        )}
      </Loaded>
    </Page>
  );
}

function VerdictAndUse({ repo, skill }: { repo: string; skill: RepoSkill }): ReactNode {
  const { state, use, maturity, verdict, eval_id } = skill;
  return (
    <>
      <Card title="Verdict" aside={<Badge status={verdict} />}>
        {eval_id ? (
          <Link href={pageOf('evals', { repo, name: eval_id })}>Open the eval of this text</Link>
        ) : (
          <p className="muted">No eval has compared the harness with and without this text.</p>
        )}
      </Card>
      <Card title="State and use">
        <p>{MEANINGS[state]}</p>
        {state === 'probation' && (
          <>
            <span className="meter accent">
              <span style={{ width: `${(100 * use.requests) / maturity}%` }} />
            </span>
            <p className="muted">Probation ends after {count(maturity - use.requests, 'more request')}.</p>
          </>
        )}
        <Facts
          facts={[
            ['Requests', use.requests.toLocaleString('en')],
            ['Loads', use.loads.toLocaleString('en')],
            ['Views', use.views.toLocaleString('en')],
            ['Updates', use.updates.toLocaleString('en')],
            ['Layer', words(skill.layer)],
            ['Category', skill.category],
          ]}
        />
        <p className="muted">A request is one agent turn to which the skill was offered.</p>
      </Card>
    </>
  );
}
