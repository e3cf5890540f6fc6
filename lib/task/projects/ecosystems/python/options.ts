import type { Packages } from './packages.ts';
import { FOR_TESTS, type Option, type Pyproject, packageOf } from './pyproject.ts';

const FOR_LINTERS = 'lint|linting|linters|style|typing|types|type-?check|type-?checking|mypy';

const TEST_OPTION = new RegExp(`^(${FOR_TESTS})$`, 'i');
const LINT_OPTION = new RegExp(`^(${FOR_LINTERS})$`, 'i');
/** Far more than any project has for its checks. */
const MAX_OPTIONS = 200;

export function isForTests({ name }: Option): boolean {
  return TEST_OPTION.test(name);
}

function isForLinters({ name }: Option): boolean {
  return LINT_OPTION.test(name);
}

/** Its plugins depend on it. */
export function bringsPytest(requirement: string): boolean {
  return /^pytest(-|$)/.test(packageOf(requirement));
}

/** Those for tests or, if pytest is not among them, also the smallest that has it. */
export function optionsForTests(pyproject: Pyproject): Option[] {
  const named = pyproject.options.filter(isForTests).slice(0, MAX_OPTIONS);
  if (requirementsOf(pyproject, named, pyproject.dependencies).some(bringsPytest)) return named;
  const withPytest = pyproject.options.filter(({ requirements }) => requirements.some(bringsPytest));
  return [
    ...named,
    ...withPytest.toSorted((a, b) => a.requirements.length - b.requirements.length).slice(0, 1),
  ];
}

/** The most needed first. A lockfile shows that they can be installed, so those for linters come too. */
export function optionsForChecks(
  packages: Packages,
  ci: string,
  isDefault: (option: Option) => boolean,
): Option[] {
  const all = packages.flatMap(({ pyproject }) => pyproject.options);
  const extras = ci.includes('--all-extras') ? all.filter(({ kind }) => kind === 'extra') : [];
  const forTests = packages.flatMap(({ pyproject }) => optionsForTests(pyproject));
  return [...new Set([...all.filter(isDefault), ...forTests, ...all.filter(isForLinters), ...extras])];
}

/** Of two that cannot be installed together, the earlier one stays. */
export function withoutConflicts(options: Option[], conflicts: Record<string, string>[][]): Option[] {
  let left = options.slice(0, MAX_OPTIONS);
  for (const set of conflicts.slice(0, MAX_OPTIONS)) {
    const keys = new Set(
      set.map(({ group, extra = '' }) => (group ? keyOf('group', group) : keyOf('extra', extra))),
    );
    keys.delete(left.map(({ kind, name }) => keyOf(kind, name)).find((key) => keys.has(key)) ?? '');
    left = left.filter(({ kind, name }) => !keys.has(keyOf(kind, name)));
  }
  return left;
}

/** Those of the options and `more`, with included groups and the project's own extras spelt out. */
export function requirementsOf(pyproject: Pyproject, chosen: Option[], more: string[] = []): string[] {
  const byName = new Map(pyproject.options.map((option) => [keyOf(option.kind, option.name), option]));
  const reached = new Set<Option>([{ kind: 'group', name: '', requirements: more }, ...chosen]);
  const reach = (kind: Option['kind'], names: string[] = []): void => {
    for (const option of names.flatMap((name) => byName.get(keyOf(kind, name)) ?? [])) reached.add(option);
  };
  const found = new Set<string>();
  for (const { requirements, includes } of reached) {
    reach('group', includes);
    for (const line of requirements) {
      const isItself = /^(-e +)?\.\[/.test(line) || packageOf(line) === pyproject.name;
      if (isItself) reach('extra', /^[^[]*\[([^\]]*)/.exec(line)?.[1]?.split(','));
      else if (!line.startsWith('-')) found.add(line);
    }
  }
  return [...found];
}

export function installedWith(packages: Packages, options: Option[]): string[] {
  const chosen = new Set(options);
  return packages.flatMap(({ pyproject }) =>
    requirementsOf(
      pyproject,
      pyproject.options.filter((option) => chosen.has(option)),
      pyproject.dependencies,
    ),
  );
}

export function namesOf(kind: Option['kind'], options: Option[]): string[] {
  return [...new Set(options.flatMap((option) => (option.kind === kind ? option.name : [])))];
}

/** Their names are normalized as those of packages are. */
function keyOf(kind: Option['kind'], name: string): string {
  return `${kind} ${packageOf(name)}`;
}
