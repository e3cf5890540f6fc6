import type { EvalPlan } from '../outcome/evaluation.ts';
import type { LedgerLine } from '../outcome/library.ts';
import { ageOf, type Fixture, fixtureNamed } from './fixture.ts';

const MOST_COUNTED = 20;
const MOST_GUARDS = 5;
export const DEFAULT_TRIALS = 3;

/** What the skills in an eval were learned from. */
export interface Provenance {
  /** The ledgers of the skills that the candidate changes. */
  changed: LedgerLine[];
  /** Those of all others, in either arm. */
  others: LedgerLine[];
}

/** A fixture is evidence only if no skill can have been learned from it, or from what it follows up. */
export function countsFor({ changed, others }: Provenance): (fixture: Fixture) => boolean {
  const cutoff = Math.max(-1, ...changed.map(({ until }) => (until ? Date.parse(until) : -1)));
  const subjects = new Set([...changed, ...others].flatMap(({ sources = [] }) => sources));
  return (fixture) =>
    ageOf(fixture) > cutoff &&
    !fixture.manifest.numbers.some(
      (number) => subjects.has(`pr-${number}`) || subjects.has(`issue-${number}`),
    );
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
