import semver from 'semver';
import type { Program } from './program.ts';

export const ANY = '*';
/** No version that exists. */
export const NONE = '<0.0.0-0';

/** Longer than any real range. Comparing two takes time by the product of their lengths. */
const MAX_LENGTH = 120;
const MAX_CHOICES = 16;
const ANY_WORD = /^(latest|stable|system|default|lts)(-(x86_64|aarch64)\S*)?$/;
/** Other implementations and channels, for which no ordinary release stands in. */
const OTHER_KIND = /^(nightly|beta|canary|pypy|graalpy|jython|jruby|truffleruby)/;
/** Such as `v22`, `go1.22`, `ruby-3.3.0p0`, `cpython@3.12`, `temurin-21.0.2+13`, `openjdk64-17` or `21.0.2-tem`. */
const DECORATED =
  /^(?:v|go|python|[a-z][a-z\d_-]*[-@](?=\d))?(\d+(?:\.\d+){0,2})(?:[-+_.][\w.+-]*|[a-z]+\d*)?$/;
const COMPARISON = /^(~=|~>|===?|!=|[<>]=?) *v?(\d+(?:\.\d+){0,2})(\.\*)?(?:\.?[a-z]+\d*)?$/;

/** A version as people write it for a program, as a semver range. Nothing if it cannot be read. */
export function rangeOf(text: string, program: Program): string | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const [name] = program.names;
  const said = text
    .trim()
    .toLowerCase()
    .replace(/^prefix:/, '');
  if (program.words && Object.hasOwn(program.words, said)) return program.words[said];
  if (ANY_WORD.test(said)) return ANY;
  if (OTHER_KIND.test(said)) return NONE;
  // Its number is not Python's.
  if (/^(\w*conda|miniforge|mambaforge)/.test(said)) return undefined;
  const isSemver = !['python', 'uv', 'poetry', 'ruby', 'bundler'].includes(name);
  const plain = /\.x\b/.test(said) ? undefined : DECORATED.exec(said)?.[1];
  if (plain) return name === 'java' ? javaRelease(plain) : plain;
  const range = (!isSemver && fromComparisons(said)) || said.replaceAll(',', ' ');
  return semver.validRange(range) ?? undefined;
}

/** Java 8 is also called 1.8, and each vendor numbers its updates in another way. */
function javaRelease(version: string): string {
  return version.replace(/^1\.(?=\d)/, '').replace(/^8\..*/, '8');
}

/** Python's and Ruby's lists, such as `>=3.9, !=3.9.1` and `~> 3.2`. */
function fromComparisons(text: string): string | undefined {
  const parts = text.split(',').flatMap((part) => part.trim() || []);
  const ranges = parts.map((part) => {
    const [, operator, version = '', wildcard] = COMPARISON.exec(part) ?? [];
    if (!operator) return undefined;
    // To semver, `>3.8` starts at 3.9.
    const whole = wildcard ? version : String(semver.coerce(version));
    if (operator === '!=') return `<${whole} || >${whole}`;
    if (operator.startsWith('~')) return `>=${whole} ${version.replace(/\.\d+$/, '')}`;
    // Whoever writes `==3.12` or `<=3.12` means its patch releases too.
    return operator === '>' ? `>${whole}` : operator.replace(/^=+/, '') + version;
  });
  return ranges.every((range) => range !== undefined) ? ranges.reduce(intersection, ANY) : undefined;
}

export function intersection(a: string, b: string): string {
  const choicesOf = (range: string): string[] => new semver.Range(range).set.map((set) => set.join(' '));
  const both = choicesOf(a).flatMap((first) =>
    choicesOf(b).map((second) => `${first} ${second}`.trim() || ANY),
  );
  return (
    [...new Set(both)]
      .filter((range) => semver.minVersion(range))
      .slice(0, MAX_CHOICES)
      .join(' || ') || NONE
  );
}

export function fits(version: string, range: string): boolean {
  return range === ANY || semver.satisfies(semver.coerce(version) ?? '', range);
}

/** What the oldest release in a range needs of the program that it runs on. */
export function runtimeFor(range: string, { needs = [] }: Program): string | undefined {
  const major = semver.minVersion(range)?.major ?? 0;
  return needs.find(([from]) => major >= from)?.[1];
}

/** The part of a range that runs on a version of its runtime. All of it, if no part does. */
export function runnableOn(runtime: string, range: string, { needs = [] }: Program): string {
  const [tooNew] = needs.findLast(([, needed]) => !fits(runtime, needed)) ?? [];
  if (tooNew === undefined || semver.subset(range, `<${tooNew}`)) return range;
  const runnable = intersection(range, `<${tooNew}`);
  return runnable === NONE ? range : runnable;
}

/** The release line that holds all of a range, if one does. */
export function lineOf(range: string, { lineDigits }: Program): string | undefined {
  const line = semver.minVersion(range)?.version.split('.').slice(0, lineDigits).join('.');
  return line && semver.subset(range, line) ? line : undefined;
}

/** The one to install. Where a range allows several lines, that is one that the project's CI is likely to use. */
export function bestOf(versions: string[], range: string, program: Program): string | undefined {
  const fitting = ascending(versions).filter((version) => fits(version, range));
  const [oldest] = fitting;
  if (!oldest || !program.usual) return fitting.at(-1);
  const newestOf = (line: string): string | undefined => fitting.findLast((version) => fits(version, line));
  const usual = program.usual.map(newestOf).find(Boolean);
  // Outside the usual lines, the one that is nearest to them.
  const isNewer = semver.gtr(semver.coerce(oldest) ?? '', program.usual[0] ?? ANY);
  return (
    usual ?? (isNewer ? newestOf(oldest.split('.').slice(0, program.lineDigits).join('.')) : fitting.at(-1))
  );
}

/** What stands in for a release that is not offered: the next one of its line, or else the last before it. */
export function nearestOf(versions: string[], range: string, program: Program): string | undefined {
  const line = lineOf(range, program);
  const ofLine = ascending(versions).filter((version) => line && fits(version, line));
  return ofLine.find((version) => fits(version, `>=${semver.minVersion(range)}`)) ?? ofLine.at(-1);
}

export function linesOf(versions: string[], { lineDigits }: Program): string[] {
  return [...new Set(ascending(versions).map((version) => version.split('.', lineDigits).join('.')))];
}

/** Without pre-releases. So what is left is safe on a command line, too. */
function ascending(versions: string[]): string[] {
  return versions
    .filter((version) => /^\d{1,9}(\.\d{1,9})*$/.test(version))
    .toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}
