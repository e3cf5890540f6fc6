import type { EvalPlan } from '../../domain/outcome/evaluation.ts';
import type { LedgerLine } from '../../domain/outcome/library.ts';
import type { StoredSkill } from '../../task/harness/skills.ts';
import { ageOf, type Fixture, fixtureNamed } from './fixture.ts';

const MOST_COUNTED = 20;
const MOST_GUARDS = 5;
export const DEFAULT_TRIALS = 3;

/**
 * A fixture is evidence only if no skill can have been learned from it, or from what it follows up.
 * `skills` is all those of both arms, and `changed` names the ones that are on trial.
 */
export function countsFor(
  skills: Pick<StoredSkill, 'name' | 'ledger'>[],
  changed: string[],
): (fixture: Fixture) => boolean {
  const linesOf = (names: string[]): LedgerLine[] =>
    skills.filter(({ name }) => names.includes(name)).flatMap(({ ledger }) => ledger);
  // Iterating a Set includes what is added on the way, so this follows a merge of merges.
  const lineage = new Set(changed);
  for (const name of lineage)
    for (const absorbed of linesOf([name]).flatMap(({ absorbs = [] }) => absorbs)) lineage.add(absorbed);
  const cutoff = Math.max(-1, ...linesOf([...lineage]).map(({ until }) => (until ? Date.parse(until) : -1)));
  const sources = new Set(skills.flatMap(({ ledger }) => ledger).flatMap((line) => line.sources ?? []));
  return (fixture) => {
    const { numbers, runs } = fixture.manifest;
    const origins = [...runs, ...numbers.flatMap((number) => [`pr-${number}`, `issue-${number}`])];
    return ageOf(fixture) > cutoff && !origins.some((origin) => sources.has(origin));
  };
}

/** Those that are named, or else the newest that count, and a few unrelated ones in which a skill could misfire. */
export function chooseFixtures(
  all: Fixture[],
  counts: (fixture: Fixture) => boolean,
  { names, trials }: { names: string[]; trials: number },
): EvalPlan['fixtures'] {
  if (names.length > 0)
    return [...new Set(names)].map((name) => ({ name, counts: counts(fixtureNamed(all, name)), trials }));
  const counted = all.filter(counts).slice(0, MOST_COUNTED);
  const guards = all.filter((fixture) => !fixture.tree && !counted.includes(fixture)).slice(0, MOST_GUARDS);
  return [
    ...counted.map(({ name }) => ({ name, counts: true, trials })),
    ...guards.map(({ name }) => ({ name, counts: false, trials: 1 })),
  ];
}
