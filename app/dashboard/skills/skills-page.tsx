import type { ReactNode } from 'react';
import { RepoSkillBrief } from '../../api/schemas/library.ts';
import type { Repo } from '../../api/schemas/repos.ts';
import { useList } from '../api/queries.ts';
import { pageOf, repoPath } from '../repos/addresses.ts';
import { RepoPage } from '../repos/repo-page.tsx';
import { Badge } from '../ui/badge.tsx';
import { Card } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { type Column, Headline, Table } from '../ui/table.tsx';
import { Caveat, shareOf } from './outcomes.tsx';
import { OpenProposals } from './proposals.tsx';

export function SkillsPage(): ReactNode {
  return (
    <RepoPage section="skills" lead="What the agents are taught, and what they make of it.">
      {(repo) => <SkillList key={repo.repo} {...repo} />}
    </RepoPage>
  );
}

function SkillList({ repo, layer }: Repo): ReactNode {
  const query = useList(RepoSkillBrief, repoPath(repo, 'skills'));
  const live = query.data?.filter(({ state }) => state !== 'archived') ?? [];
  const archived = query.data?.filter(({ state }) => state === 'archived') ?? [];
  const columns = columnsFor(repo);
  return (
    <>
      <Card
        title="Live skills"
        aside={layer === 'global' && "For this owner's other repositories too"}
        isFlush
      >
        <Loaded query={query}>
          {() =>
            live.length > 0 ? (
              <>
                <Table name="Live skills" columns={columns} rows={live} keyOf={(skill) => skill.name} />
                <div className="card-body card-foot">
                  <Caveat layer={layer} />
                </div>
              </>
            ) : (
              <Empty icon="skills" title="No live skills">
                Comment <code>/lathe learn</code> after a run. A skill appears here once its pull request is
                merged.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      <OpenProposals repo={repo} />
      {archived.length > 0 && (
        <Card title="Archived skills" aside="No agent is given these" isFlush>
          <Table name="Archived skills" columns={columns} rows={archived} keyOf={(skill) => skill.name} />
        </Card>
      )}
    </>
  );
}

function columnsFor(repo: string): Column<RepoSkillBrief>[] {
  return [
    {
      name: 'Skill',
      kind: 'main',
      cell: ({ name, state, description }) => (
        <Headline
          href={pageOf('skills', { repo, name }) + (state === 'archived' ? '?archived=true' : '')}
          title={name}
        >
          {description}
        </Headline>
      ),
    },
    { name: 'State', cell: ({ state }) => <Badge status={state} /> },
    { name: 'Verdict', cell: ({ verdict }) => <Badge status={verdict} /> },
    { name: 'Loads', kind: 'number', cell: ({ use }) => shareOf(use.loads, use.requests) },
    {
      name: 'Success with',
      kind: 'number',
      cell: ({ outcomes }) => shareOf(outcomes.with.succeeded, outcomes.with.runs),
    },
    {
      name: 'Without',
      kind: 'number',
      cell: ({ outcomes }) => shareOf(outcomes.without.succeeded, outcomes.without.runs),
    },
  ];
}
