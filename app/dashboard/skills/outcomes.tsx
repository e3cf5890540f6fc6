import type { ReactNode } from 'react';
import type { RepoSkillBrief } from '../../api/schemas/library.ts';
import { count } from '../text/format.ts';
import { Card } from '../ui/page.tsx';

export function shareOf(part: number, whole: number): string {
  return whole === 0 ? '–' : `${part.toLocaleString('en')} of ${whole.toLocaleString('en')}`;
}

export function Caveat({ layer }: Pick<RepoSkillBrief, 'layer'>): ReactNode {
  return (
    <p className="muted">
      Success with and without a skill is an observation, not proof: the agent chooses when to load it, so the
      tasks differ. Only an eval compares like with like. A success is a <code>process</code> run that pushed,
      with no failed check.
      {layer === 'global' && " Only this repository's own runs are counted for it."}
    </p>
  );
}

export function OutcomesCard({ skill: { outcomes, layer } }: { skill: RepoSkillBrief }): ReactNode {
  return (
    <Card title="Outcomes" aside={<span className="unchecked">Observation, not proof</span>}>
      <div className="pair">
        <Rate title="With it loaded" {...outcomes.with} />
        <Rate title="Without" {...outcomes.without} />
      </div>
      <Caveat layer={layer} />
    </Card>
  );
}

function Rate({ title, runs, succeeded }: { title: string; runs: number; succeeded: number }): ReactNode {
  const percent = runs > 0 ? Math.round((100 * succeeded) / runs) : 0;
  return (
    <div className="rate">
      <strong>{title}</strong>
      <p className="muted">
        <strong className="amount">{runs > 0 ? `${percent}%` : '–'}</strong>{' '}
        {runs > 0 ? `${succeeded.toLocaleString('en')} of ${count(runs, 'run')} succeeded` : 'No runs yet'}
      </p>
      <span className="meter accent">
        <span style={{ width: `${percent}%` }} />
      </span>
    </div>
  );
}
