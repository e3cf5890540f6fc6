import {
  agentRunsOf,
  type Comparison,
  countedIn,
  type EvalPlan,
  type EvalRecord,
  fewestToProve,
  levelOfProof,
  type PairResult,
  tallyOf,
} from '../outcome/evaluation.ts';
import { dollars, shortSha } from './text/format.ts';
import { code, paragraphs, plain, table } from './text/markdown.ts';

/** What an eval will run, and what that may cost. */
export function sizeText(plan: EvalPlan, budgetUsd: number): string {
  const { fixtures, baseline, estimatedUsd } = plan;
  const counted = baseline ? `, of which ${countedIn(plan)} count` : '';
  const cost =
    estimatedUsd === undefined
      ? 'No earlier run has a cost to go by'
      : `Estimated cost: ${dollars(estimatedUsd)}`;
  return `${agentRunsOf(plan)} agent run(s) on ${fixtures.length} fixture(s)${counted}. ${cost}, on a budget of ${dollars(budgetUsd)}.`;
}

/** For before it spends. */
export function doubtsAbout(
  { baseline, fixtures, attempt = 1, estimatedUsd = 0, leftTodayUsd = Infinity }: EvalPlan,
  budgetUsd: number,
): string[] {
  const [counted, fewest] = [countedIn({ fixtures }), fewestToProve(attempt)];
  return [
    attempt > 1 && attemptText(attempt),
    baseline !== undefined &&
      counted < fewest &&
      `This eval is too small to prove anything: that takes ${fewest} fixtures that count, and it has ${counted}. It can still find a regression.`,
    estimatedUsd > Math.min(budgetUsd, leftTodayUsd) &&
      'The estimate is above the budget, or what is left of today’s, and an eval that is cut short proves nothing.',
  ].filter((doubt) => doubt !== false);
}

export function attemptText(attempt: number): string {
  const level = Number(levelOfProof(attempt).toPrecision(2));
  return `This is attempt ${attempt} at the same candidate, so a proof needs p ≤ ${level}.`;
}

export function figuresOf(comparison: Comparison): string[][] {
  const { effect, interval, p, wins, losses, ties, regressions, cost } = comparison;
  const measured = [
    ['Effect', `${points(effect)} points of pass rate`],
    ['95% interval', interval.map(points).join(' to ')],
    ['Fixtures', `${wins} won, ${losses} lost, ${ties} tied`],
    ['p', p < 0.001 ? '< 0.001' : p.toFixed(3)],
  ];
  return [
    ...(wins + losses + ties > 0
      ? measured
      : [['Effect', 'not measured, since no fixture that counts was finished']]),
    ['Cost', `${dollars(cost.candidateUsd)}, against the baseline's ${dollars(cost.baselineUsd)}`],
    ...(regressions.length > 0 ? [['Regressions', regressions.join(', ')]] : []),
  ];
}

export function comparisonText(comparison: Comparison): string {
  const figures = figuresOf(comparison).map(
    ([name, value = '']) => `- **${name}:** ${name === 'Regressions' ? plain(value) : value}`,
  );
  return paragraphs(`**Verdict: ${comparison.verdict}.** ${comparison.reason}`, figures.join('\n'));
}

/** The first row is the heading. */
export function fixtureRows({ plan, pairs }: Pick<EvalRecord, 'plan' | 'pairs'>): string[][] {
  const rows = plan.fixtures.map(({ name, counts }) => {
    const tally = tallyOf(pairs, name);
    const passes = (arm: 'baseline' | 'candidate'): string => `${tally[arm]}/${tally.pairs}`;
    const note = noteOn(pairs.filter(({ fixture }) => fixture === name));
    return plan.baseline
      ? [name, passes('baseline'), passes('candidate'), counts ? 'yes' : 'no', note]
      : [name, passes('candidate'), note];
  });
  return [
    plan.baseline ? ['Fixture', 'Baseline', 'Candidate', 'Counts', 'Note'] : ['Fixture', 'Passed', 'Note'],
    ...rows,
  ];
}

/** `comparison.md` */
export function recordPage(record: EvalRecord): string {
  const { id, plan, runner, model, comparison, isDry } = record;
  const against = plan.baseline ? ` against ${code(shortSha(plan.baseline))}` : '';
  const by = isDry ? 'with no agent' : `by ${code(runner)}${model ? ` with ${code(model)}` : ''}`;
  return `${paragraphs(
    `# Eval ${code(id)}`,
    `${code(shortSha(plan.candidate))}${against}, ${by}.`,
    comparison && comparisonText(comparison),
    table(fixtureRows(record).map((row) => row.map(plain))),
  )}\n`;
}

function noteOn(pairs: PairResult[]): string {
  const unfinished = pairs.find((pair) => pair.unfinished)?.unfinished;
  if (unfinished) return `not finished: ${unfinished}`;
  return pairs.find(({ candidate }) => candidate?.passed === false)?.candidate?.why ?? '';
}

function points(share: number): string {
  const rounded = Math.round(share * 100);
  return rounded > 0 ? `+${rounded}` : String(rounded + 0).replace('-', '−');
}
