import { dollars } from '../../domain/messages/text/format.ts';
import { agentRunsOf, type EvalPlan } from '../../domain/outcome/evaluation.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { applyChange } from '../../infra/git/apply.ts';
import { changedPaths, type PathChange, type TreePair, treesOfChanges } from '../../infra/git/diff.ts';
import { type GitDir, gitOrNo } from '../../infra/git/git.ts';
import { resolve, treeOf } from '../../infra/git/objects.ts';
import { pathText } from '../../infra/git/paths.ts';
import { archivedRuns } from '../../task/archive/history.ts';
import { readCatalog } from '../../task/harness/catalog.ts';
import { HARNESS } from '../../task/harness/defaults.ts';
import { readHarness } from '../../task/harness/materialise.ts';
import { readLibrary, type StoredSkill } from '../../task/harness/skills.ts';
import { sha256 } from '../../util/digest.ts';
import type { Settings } from '../../util/settings/settings.ts';
import { UserError } from '../../util/user-error.ts';
import { readRecords } from './archive.ts';
import { contentsOf } from './fixtures/contents.ts';
import { fixtureNamed, listFixtures } from './fixtures/fixture.ts';
import { chooseFixtures, countsFor, DEFAULT_TRIALS } from './fixtures/selection.ts';
import { nextAttempt } from './verdict/attempts.ts';
import { mean } from './verdict/statistic.ts';

const RUNS_FOR_ESTIMATE = 20;

/** What was asked for. With no `names`, the fixtures are chosen. */
export interface EvalSpec
  extends Pick<EvalPlan, 'baseline' | 'candidate' | 'fixturesAt' | 'mode' | 'isMerged' | 'leftTodayUsd'> {
  names: string[];
  trials?: number;
}

/** Refuses a harness or a fixture that cannot be read, before anything is spent on it. */
export async function planEval(dir: GitDir, { names, trials, ...spec }: EvalSpec): Promise<EvalPlan> {
  const arms = await armsOf(dir, spec);
  for (const tree of Object.values(arms)) await Promise.all([readCatalog(dir, tree), readHarness(dir, tree)]);
  const before = arms.baseline ? await readLibrary(dir, arms.baseline) : [];
  const after = await readLibrary(dir, arms.candidate);
  const isSame = (a: StoredSkill, b: StoredSkill): boolean =>
    a.name === b.name && a.version === b.version && a.isArchived === b.isArchived;
  const changed = after.filter((skill) => !skill.isArchived && !before.some((old) => isSame(old, skill)));
  const changedNames = changed.map(({ name }) => name);
  const counts = countsFor([...before, ...after], changedNames);
  const all = await listFixtures(dir, spec.fixturesAt);
  const size = { names, trials: trials ?? (spec.baseline ? DEFAULT_TRIALS : 1) };
  const plan = {
    ...spec,
    fixtures: chooseFixtures(all, counts, size),
    skills: spec.baseline ? changed.map(({ name, version }) => ({ name, version })) : [],
    fingerprints: await fingerprintsOf(dir, arms, changed),
  };
  for (const { name } of plan.fixtures) await contentsOf(dir, fixtureNamed(all, name));
  const costs = (await archivedRuns(dir, spec.fixturesAt))
    .flatMap(({ mode, cost }) => (mode === 'process' ? (cost.usd ?? []) : []))
    .slice(0, RUNS_FOR_ESTIMATE);
  return {
    ...plan,
    attempt: spec.baseline ? nextAttempt(await readRecords(dir, spec.fixturesAt), plan) : undefined,
    estimatedUsd: costs.length > 0 ? mean(costs) * agentRunsOf(plan) : undefined,
  };
}

/** One for each skill on trial, and one for the whole change, which may be of no skill. */
async function fingerprintsOf(
  dir: GitDir,
  { baseline, candidate }: { baseline?: string; candidate: string },
  skills: StoredSkill[],
): Promise<string[] | undefined> {
  if (!baseline) return undefined;
  const edits = await harnessEdits(dir, { before: baseline, after: candidate });
  return [
    ...skills.map(({ manifest }) => manifest.replace(/\s+/g, '')),
    JSON.stringify(edits.map(({ path, after }) => [path, after?.id])),
  ].map((text) => sha256(text));
}

async function harnessEdits(dir: GitDir, trees: TreePair): Promise<PathChange[]> {
  return (await changedPaths(dir, trees)).filter(({ path }) => path.startsWith(`${HARNESS}/`));
}

/** An eval is bound by the daily budgets, and each of its trials by a run's. By default, it gets twice its estimate. */
export function budgetFor(
  plan: EvalPlan,
  askedUsd: number | undefined,
  { limits }: Policy,
  { ceilings }: Settings,
): number {
  const mostUsd = Math.min(limits.daily_budget_usd, ceilings.dailyBudgetUsd ?? Infinity);
  if (askedUsd && askedUsd > mostUsd)
    throw new UserError(`An eval's budget cannot be above the daily one of ${dollars(mostUsd)}.`);
  const likelyUsd =
    plan.estimatedUsd === undefined ? limits.budget_usd * agentRunsOf(plan) : 2 * plan.estimatedUsd;
  return askedUsd ?? Math.min(mostUsd, Math.max(likelyUsd, limits.budget_usd));
}

/** The trees whose harnesses are compared. */
export async function armsOf(
  dir: GitDir,
  { baseline, candidate, isMerged }: Pick<EvalPlan, 'baseline' | 'candidate' | 'isMerged'>,
): Promise<{ baseline?: string; candidate: string }> {
  for (const commit of [baseline, candidate]) {
    if (commit && !(await resolve(dir, `${commit}:${HARNESS}`)))
      throw new UserError(
        `${commit.slice(0, 7)} has no ${HARNESS}, so it is no commit of the control branch.`,
      );
  }
  if (!baseline) return { candidate };
  return { baseline, candidate: isMerged ? await merged(dir, baseline, candidate) : candidate };
}

/** So that what has been merged since the pull request began is in both arms. */
async function merged(dir: GitDir, baseline: string, head: string): Promise<string> {
  const before = (await gitOrNo(dir, ['merge-base', baseline, head])) ?? baseline;
  const edits = await harnessEdits(dir, { before, after: head });
  const applied = await applyChange(dir, await treesOfChanges(dir, edits), await treeOf(dir, baseline));
  if ('tree' in applied) return applied.tree;
  throw new UserError(
    `The change conflicts with the control branch in ${applied.conflicts.map(pathText).join(', ')}.`,
  );
}
