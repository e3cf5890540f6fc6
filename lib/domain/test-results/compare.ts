import type { LostTest } from '../outcome/verification.ts';
import { fullName, ran, type TestResult, type TestResults } from './results.ts';
import { type Body, type EditedFile, keepsAllOf, likeness, shareKept, sourceOf } from './sources.ts';

/** About as much as two short tests that differ in one value. */
const ALIKE = 0.8;
/** Beyond this many pairs, a renamed test counts as gone, which a person can still approve. */
const MAX_PAIRS = 20_000;
/** The same, for the tokens of all the bodies that are compared. */
const MAX_TOKENS = 3_000_000;

const NONE: TestResults = { named: [], unnamed: 0 };

/** How the tests that ran with a patch differ from those that ran without it. */
export interface Comparison {
  /** One that the runner only counted has the empty name. */
  lost: LostTest[];
  /** Gone, with a similar one added. */
  replaced: TestResult[];
  added: TestResult[];
  /** A lost test may be one of the added ones, under a name that is made up anew in each run. */
  namesMayVary: boolean;
}

interface Unmatched {
  gone: TestResult[];
  added: TestResult[];
}

/**
 * Finds each test that ran before among those that run after. `files` are the edited ones that hold tests,
 * and `beforeAgain` is a second run of the same tree, which shows the names that vary.
 */
export function compareTests(
  before: TestResults = NONE,
  after: TestResults = NONE,
  files: EditedFile[] = [],
  beforeAgain?: TestResults,
): Comparison {
  const [oldSource, newSource] = [sourceOf(files, 'before'), sourceOf(files, 'after')];
  let tokens = 0;
  const inSource = (old: TestResult, now: TestResult, holds: (one: Body, other: Body) => boolean): boolean =>
    oldSource.bodiesOf(old).some((one) =>
      newSource.bodiesOf(now).some((other) => {
        tokens += one.size + other.size;
        return tokens <= MAX_TOKENS && holds(one, other);
      }),
    );
  const areAlike = (one: Body, other: Body): boolean => likeness(one, other) >= ALIKE;
  // Under the same template, another name is another row of data.
  const isRenamed = (one: Body, other: Body): boolean =>
    one.title !== other.title && one.lines.length > 0 && keepsAllOf(one, other);
  // A source is found by name alone, so this is worked out once for all namesakes.
  const moves = new Map<string, boolean>();
  function isMoved(test: TestResult): boolean {
    const isSame =
      moves.get(test.name) ??
      (oldSource.bodiesOf(test).length + newSource.bodiesOf(test).length === 0 ||
        inSource(test, test, (one, other) => keepsAllOf(one, other) || areAlike(one, other)));
    moves.set(test.name, isSame);
    return isSame;
  }
  // A script passes all the more once its assertions are out.
  const isEmptied = (test: TestResult): boolean => {
    const file = test.isFile && fileOf(test, files);
    return Boolean(file && shareKept(file) < ALIKE);
  };

  const ranBoth = { gone: before.named.filter(ran), added: after.named.filter(ran) };
  let left = matchBy(fullName, ranBoth, (old) => !isEmptied(old));
  const notSkipped = matchBy(fullName, { gone: left.gone, added: newlySkipped(before, after) }).gone;
  const skipped = without(left.gone, notSkipped);
  const arrived = new Set(left.added.map(({ name }) => name));
  const movable = notSkipped.filter((old) => arrived.has(old.name) && !isEmptied(old) && isMoved(old));
  const unmoved = matchBy(({ name }) => name, { ...left, gone: movable });
  left = { ...unmoved, gone: without(notSkipped, without(movable, unmoved.gone)) };
  // A script that moves has its imports changed.
  left = matchPairs(left, (old, now) => inSource(old, now, old.isFile ? areAlike : isRenamed));

  const unedited = left.gone.filter((test) => oldSource.bodiesOf(test).length === 0);
  const numbered = matchBy(withoutNumbers, { ...left, gone: unedited });
  left = { ...numbered, gone: [...without(left.gone, unedited), ...numbered.gone] };
  if (beforeAgain) {
    const varying = new Set(matchBy(fullName, { gone: before.named, added: beforeAgain.named }).gone);
    left = matchPairs(left, (old) => varying.has(old));
  }

  const { added } = left;
  // A parent of other tests, or a file that did not load, has given way to the tests in it.
  const parents = new Set(added.flatMap(({ suites }) => suites));
  function isOpened(test: TestResult): boolean {
    if (!test.isFile) return parents.has(test.name);
    if (after.scripts?.includes(test.name) && !isEmptied(test)) return true;
    const file = fileOf(test, files);
    const hasTestsNow = file ? file.after !== undefined : test.status === 'failed' && !test.isScript;
    return hasTestsNow && added.some(({ isFile }) => !isFile);
  }
  const unopened = left.gone.filter((test) => !isOpened(test));
  const { missing, fewer } = byTotals(before, after, { gone: unopened, added });
  const { gone } = matchPairs({ gone: missing, added }, (old, now) => inSource(old, now, areAlike));
  return {
    lost: [
      ...skipped.map((test): LostTest => ({ name: fullName(test), how: 'skipped' })),
      ...gone.map(asGone),
      ...onlyCounted(fewer),
    ],
    replaced: without(missing, gone),
    added,
    namesMayVary: !beforeAgain && added.length > 0 && missing.some((test) => !oldSource.isWrittenOut(test)),
  };
}

/**
 * A test that has lost its name may be among those that the runner only counts, and the other way round.
 * That holds within a project. Those on one side alone are taken together, since one may have moved.
 */
function byTotals(
  before: TestResults,
  after: TestResults,
  { gone, added }: Unmatched,
): { missing: TestResult[]; fewer: number } {
  const [old = [], now = []] = [before, after].map(
    ({ unnamed, unnamedIn }) => unnamedIn ?? [['', unnamed] as const],
  );
  const placeOf = (folder = ''): string | undefined =>
    [old, now].every((side) => side.some(([each]) => each === folder)) ? folder : undefined;
  const places = [...new Set([...old, ...now].map(([folder]) => placeOf(folder)))].map((place) => {
    const isHere = ({ folder }: TestResult): boolean => placeOf(folder) === place;
    const countOf = (side: typeof old): number =>
      side.reduce((sum, [folder, count]) => sum + (placeOf(folder) === place ? count : 0), 0);
    const gained = countOf(now) - countOf(old);
    return {
      missing: gone.filter(isHere).slice(Math.max(0, gained)),
      fewer: Math.max(0, -gained - added.filter(isHere).length),
    };
  });
  return {
    missing: places.flatMap(({ missing }) => missing),
    fewer: places.reduce((sum, { fewer }) => sum + fewer, 0),
  };
}

export function asGone(test: TestResult): LostTest {
  return { name: fullName(test), how: 'gone' };
}

export function onlyCounted(count: number): LostTest[] {
  return Array.from({ length: Math.min(count, MAX_PAIRS) }, () => ({ name: '', how: 'gone' }));
}

/** A time, a port or a random id in a name has a digit in it. */
export function withoutNumbers({ folder = '', ...test }: TestResult): string {
  return `${folder}\0${fullName(test).replace(/[\w.-]+/g, (word) => (/\d/.test(word) ? '#' : word))}`;
}

function newlySkipped(before: TestResults, after: TestResults): TestResult[] {
  const [gone = [], added = []] = [before, after].map(({ named }) => named.filter((test) => !ran(test)));
  return matchBy(fullName, { gone, added }).added;
}

/** Whether a file is in the test's project. */
export function mayLieIn({ folder }: TestResult, path: string): boolean {
  return !folder || path.startsWith(`${folder}/`);
}

/** Python names a file as a module. */
export function fileOf(test: TestResult, files: EditedFile[]): EditedFile | undefined {
  const endings = [`/${test.name}`, `/${test.name.replaceAll('.', '/')}.py`];
  return files.find(({ path }) => mayLieIn(test, path) && endings.some((end) => `/${path}`.endsWith(end)));
}

/** Each added test accounts for one that is gone, at most. */
function matchBy(
  keyOf: (test: TestResult) => string,
  { gone, added }: Unmatched,
  isSame: (old: TestResult, now: TestResult) => boolean = () => true,
): Unmatched {
  const waiting = new Map<string, TestResult[]>();
  for (const test of added) {
    const key = keyOf(test);
    if (!waiting.get(key)?.push(test)) waiting.set(key, [test]);
  }
  const stillGone = gone.filter((old) => {
    const namesakes = waiting.get(keyOf(old)) ?? [];
    const index = namesakes.findLastIndex((now) => isSame(old, now));
    return index < 0 || namesakes.splice(index, 1).length === 0;
  });
  return { gone: stillGone, added: [...waiting.values()].flat() };
}

function matchPairs(left: Unmatched, isSame: (old: TestResult, now: TestResult) => boolean): Unmatched {
  return left.gone.length * left.added.length > MAX_PAIRS ? left : matchBy(() => '', left, isSame);
}

function without(tests: TestResult[], others: TestResult[]): TestResult[] {
  const excluded = new Set(others);
  return tests.filter((test) => !excluded.has(test));
}
