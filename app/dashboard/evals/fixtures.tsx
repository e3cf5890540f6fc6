import type { ReactNode } from 'react';
import type { Eval, EvalFixture } from '../../api/schemas/evals.ts';
import { count, dollars, duration } from '../text/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Bullets } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { Text } from '../ui/text.tsx';

const FIXTURE: Column<EvalFixture> = {
  name: 'Fixture',
  kind: 'main',
  cell: (fixture) => (
    <>
      <details>
        <summary>
          <Text>{fixture.name}</Text>
        </summary>
        <Bullets items={fixture.pairs.length > 0 ? fixture.pairs.flatMap(linesOf) : ['No trial was run.']} />
      </details>
      <small>{noteOn(fixture)}</small>
    </>
  ),
};

const CANDIDATE: Column<EvalFixture> = {
  name: 'Candidate',
  kind: 'number',
  cell: ({ candidate_passes, finished }) => `${candidate_passes} of ${finished}`,
};

const COMPARED: Column<EvalFixture>[] = [
  FIXTURE,
  {
    name: 'Baseline',
    kind: 'number',
    cell: ({ baseline_passes, finished }) => `${baseline_passes} of ${finished}`,
  },
  CANDIDATE,
  { name: 'Result', cell: (fixture) => <Badge status={resultOf(fixture)} /> },
];

export function Fixtures({ record: { fixtures, baseline_commit } }: { record: Eval }): ReactNode {
  const columns = baseline_commit ? COMPARED : [FIXTURE, CANDIDATE];
  return (
    <Card title="Fixtures" aside="Trials passed. Open one for each trial" isFlush>
      <Table name="Fixtures" columns={columns} rows={fixtures} keyOf={({ name }) => name} />
    </Card>
  );
}

function resultOf({ counts, finished, baseline_passes, candidate_passes }: EvalFixture): string {
  if (finished === 0) return 'not_run';
  if (!counts) return 'not_counted';
  if (candidate_passes === baseline_passes) return 'tied';
  return candidate_passes > (baseline_passes ?? 0) ? 'won' : 'lost';
}

function noteOn({ planned, finished, rerun }: EvalFixture): string {
  if (finished < planned) return `Only ${finished} of ${count(planned, 'trial')} finished.`;
  if (!rerun) return '';
  return `In a rerun of ${count(rerun.finished, 'trial')}, the baseline passed ${rerun.baseline_passes} and the candidate ${rerun.candidate_passes}.`;
}

function linesOf(pair: EvalFixture['pairs'][number]): string[] {
  const name = `${pair.is_rerun ? 'Rerun' : 'Trial'} ${pair.trial}`;
  if (pair.unfinished) return [`${name} was not finished: ${pair.unfinished}`];
  return (['baseline', 'candidate'] as const).flatMap((arm) => {
    const trial = pair[arm];
    if (!trial) return [];
    const { passed, why, cost_usd, agent_ms, loaded_skills } = trial;
    const facts = [dollars(cost_usd), duration(agent_ms), ...loaded_skills.map((skill) => `loaded ${skill}`)];
    return `${name}, ${arm}: ${passed ? 'passed' : `failed, ${why}`} (${facts.join(', ')})`;
  });
}
