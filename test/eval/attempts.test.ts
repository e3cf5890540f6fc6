import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { levelOfProof } from '../../lib/domain/outcome/evaluation.ts';
import { keepRecord, readRecords } from '../../lib/features/eval/archive.ts';
import { planEval } from '../../lib/features/eval/plan.ts';
import { nextAttempt, numberAttempts } from '../../lib/features/eval/verdict/attempts.ts';
import { compare, pendingPairs } from '../../lib/features/eval/verdict/verdict.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { file } from '../../lib/infra/git/trees.ts';
import { amendControl } from '../../lib/task/archive/amend.ts';
import { SKILLS } from '../../lib/task/harness/defaults.ts';

const times = (count) => Array.from({ length: count }, (_, i) => i);
const trial = (passed) => ({ passed, why: '', costUsd: 1, agentMs: 1, loaded: [] });
const verdicts = (records) => records.map(({ plan, comparison }) => [plan.attempt, comparison?.verdict]);

/** Each is of another commit. `passes` is told whether it is the candidate's turn, and the fixture. */
function evalOf(order, fixtures, { versions = ['v1'], passes = (isCandidate, _) => isCandidate } = {}) {
  const plan = {
    ...{ baseline: 'base', candidate: `commit-${order}`, fixturesAt: 'base' },
    fixtures: times(fixtures).map((i) => ({ name: `${i}`, counts: true, trials: 1 })),
    skills: versions.map((version) => ({ name: 'skill', version })),
  };
  const pairs = [];
  for (let pending = pendingPairs(plan, pairs); pending.length > 0; pending = pendingPairs(plan, pairs)) {
    for (const pair of pending) {
      const [baseline, candidate] = [false, true].map((arm) => trial(passes(arm, Number(pair.fixture))));
      pairs.push({ ...pair, baseline, candidate });
    }
  }
  const startedAt = new Date(order * 1000).toISOString();
  return { schema_version: 1 as const, id: `run_${order}`, startedAt, runner: 'command', plan, pairs };
}

/** With no attempt in its plan, it is judged as if it were the only one. */
const judged = (record, attempt = undefined) => {
  const plan = { ...record.plan, attempt };
  return { ...record, plan, comparison: compare(plan, record.pairs) };
};

const inTurn = (record, earlier) => judged(record, nextAttempt(earlier, record.plan));

test('a useless skill that is tried 20 times is proven at most 5% of the time, though chance often looks good', () => {
  const [skills, attempts, fixtures] = [300, 20, 20];
  const numRuns = skills * attempts * fixtures * 3;
  const draws = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), { seed: 7, numRuns });
  const random = () => draws.pop() / 2 ** 30;
  const histories = times(skills).map(() => {
    const chances = times(fixtures).map(random);
    const passes = (_, i) => random() < chances[i];
    const records = [];
    for (const order of times(attempts)) records.push(inTurn(evalOf(order, fixtures, { passes }), records));
    return records.map(({ comparison }) => comparison);
  });
  const share = (holds) => histories.filter((history) => history.some(holds)).length / skills;

  expect(share(({ verdict }) => verdict === 'proven')).toBeLessThanOrEqual(0.05);
  expect(share(({ p }) => p <= 0.05)).toBeGreaterThan(0.15);
}, 60_000);

test('the levels of any number of attempts add up to less than 5%', () => {
  expect(times(100_000).reduce((sum, i) => sum + levelOfProof(i + 1), 0)).toBeLessThan(0.05);
});

test('a later attempt can still prove a skill, with more evidence', () => {
  const first = inTurn(evalOf(0, 5, { passes: () => true }), []);
  expect(inTurn(evalOf(1, 7), [first]).comparison).toMatchObject({
    verdict: 'unproven',
    reason: expect.stringMatching(/Fewer than 8.*attempt 2 .* p ≤ 0\.005\./),
  });
  expect(inTurn(evalOf(1, 8), [first]).comparison.verdict).toBe('proven');
});

test('an eval that could prove nothing, or is of another skill, is no attempt', () => {
  const earlier = [
    judged(evalOf(0, 4)),
    { ...evalOf(1, 9), isDry: true },
    judged(evalOf(2, 9, { versions: ['other'] })),
  ];
  expect(nextAttempt(earlier, evalOf(3, 5).plan)).toBe(1);
  expect(nextAttempt(earlier, evalOf(3, 5, { versions: ['v1', 'other'] }).plan)).toBe(2);
});

test('records with no number, or the same one, count in turn, and a proof by repetition is withdrawn', () => {
  const failed = evalOf(0, 5, { passes: () => true });
  const inOrder = [
    [1, 'unproven'],
    [2, 'unproven'],
    [2, 'proven'],
  ];
  for (const stored of [undefined, 1]) {
    const records = [failed, evalOf(1, 5), evalOf(2, 9)].map((record) => judged(record, stored));
    expect(verdicts(numberAttempts(records))).toEqual(inOrder);
  }
});

async function controlBranches(count) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-attempts-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const at = (name) => ({ path: join(dir, name), searchPath: process.env.PATH });
  await Mirror.open(at('origin'), { url: dir });
  const author = { name: 'Lathe', email: 'lathe@example.com' };
  const open = (i) => Mirror.open(at(`mirror-${i}`), { url: at('origin').path });
  return Promise.all(times(count).map(async (i) => ({ mirror: await open(i), branch: 'lathe', author })));
}

test('evals that start at once get a number each, and one that never ends keeps its own', async () => {
  const [one, other] = await controlBranches(2);
  const start = (control, order) => keepRecord(control, { ...evalOf(order, 8), pairs: [] }, 'start');
  const started = await Promise.all([start(one, 0), start(other, 1)]);
  expect(started.map(({ record }) => record.plan.attempt).sort()).toEqual([1, 2]);

  await start(one, 2);
  const { record, commit } = await keepRecord(one, evalOf(2, 8), 'end');
  expect(verdicts([record])).toEqual([[3, 'unproven']]);
  expect(await readRecords(one.mirror, commit)).toHaveLength(3);
}, 60_000);

test.each([
  ['a skill with other white space', `${SKILLS}/tip/SKILL.md`, 'Run  it.\n\n', 2],
  ['a skill with other words', `${SKILLS}/tip/SKILL.md`, 'Run it twice.', 1],
  ['the same change of no skill', '.lathe/harness/task/tip.md', 'Run it.', 2],
])('%s, in a new commit', async (_, path, text, attempt) => {
  const [control] = await controlBranches(1);
  const commit = (edits) => amendControl(control, 'Edit', async () => edits);
  const baseline = await commit([file('a', '')]);
  const plan = (candidate, fixturesAt) =>
    planEval(control.mirror, { baseline, candidate, fixturesAt, names: [] });
  const first = await plan(await commit([file(path, 'Run it.')]), baseline);
  await keepRecord(control, { ...evalOf(0, 5), plan: first, pairs: [] }, 'start');

  const next = await commit([file(path, text), file('b', '')]);
  expect((await plan(next, next)).attempt).toBe(attempt);
});
