import type { ProjectCheck } from '../../ecosystem.ts';
import { hasFile, type Manifests, wordsOf } from '../../manifests.ts';
import { inFolder } from '../../project.ts';
import type { Manager } from './managers.ts';
import { packageIn } from './package.ts';

export type Scripts = Record<string, string>;

type Wanted = Pick<ProjectCheck, 'kind' | 'name'> & { scripts: string[] };
type Chosen = { script: string; check: ProjectCheck };

const TESTS: Wanted = { kind: 'test', scripts: ['test', 'test:unit', 'test:ci'] };

/** Tests may need the build, and a linter may rewrite files. Of each row's scripts, the first that exists runs. */
const WANTED: Wanted[] = [
  { kind: 'build', scripts: ['build'] },
  TESTS,
  {
    kind: 'types',
    scripts: ['typecheck', 'type-check', 'check-types', 'check:types', 'types:check', 'test:types'],
  },
  { kind: 'lint', scripts: ['lint', 'check'] },
  { kind: 'lint', name: 'format', scripts: ['format:check', 'check:format', 'fmt:check', 'prettier:check'] },
];

/** These win over a `test` that lints too, where an old finding would keep the tests from running. */
const TESTS_ALONE = ['test:ci', 'test-ci', 'tests-only'];

const PLACEHOLDER = /^\s*echo ["']?Error: no test specified["']?(\s*&&\s*exit \d)?\s*$/;
const ONE_RUNNER = /^(node\b[^&|;\n]* --test|jest|vitest)\b[^&|;\n]*$/;
const NEVER_ENDS = /\s--watch(All)?(\s(?!false)|$)|\b(tsc|rollup|webpack|mocha|babel)\b[^&|;\n]* -w\b/;
const RUNS_MEMBERS = /\s(-r|--recursive|--filter|--workspaces|-ws)\b|\b(turbo|lerna|nx|yarn workspaces)\s/;
/** `npm run lint`, `pnpm lint` or `run-s lint build`, but not `tsc --build` or `mocha build`. */
const CALL =
  /\b((npm|pnpm|yarn|bun)( +run(-script)?| +-s| +--silent)* +\S+|(run-[sp]|npm-run-all)\b[^&|;\n]*)/g;
const BUN_TEST = /[._](test|spec)\.[cm]?[jt]sx?$/;
const EMPTY = [
  '# tests 0\n',
  'ℹ tests 0\n',
  'No tests found, exiting with code',
  'No test files found, exiting with code',
];

/** Without the empty ones, and without the `test` that `npm init` writes. */
export function scriptsIn(manifests: Manifests, folder = ''): Scripts {
  const all = Object.entries(packageIn(manifests, folder)?.scripts ?? {});
  return Object.fromEntries(all.filter(([, line]) => line.trim() && !PLACEHOLDER.test(line)));
}

/** Of a script's several parts, one may find no tests while another fails. */
export function isOneRun(script: string, scripts: Scripts): boolean {
  return ONE_RUNNER.test(scripts[script] ?? '') && !scripts[`post${script}`];
}

/** The root's script of each kind, or else those of the workspace's members. */
export function checksOf(manifests: Manifests, manager: Manager, members: string[]): ProjectCheck[] {
  const root = scriptsIn(manifests);
  const memberScripts = new Map(members.map((folder) => [folder, scriptsIn(manifests, folder)]));
  const ofRoot = (wanted: Wanted): Chosen | undefined => {
    const own = checkOf(wanted, root, manager);
    if (!own || !RUNS_MEMBERS.test(root[own.script] ?? '')) return own;
    return [...memberScripts.values()].some((scripts) => needsBrowser(own.script, scripts)) ? undefined : own;
  };
  const tests = ofRoot(TESTS);
  const repeatsTests = (script: string): boolean =>
    tests !== undefined &&
    !tests.check.needs &&
    (calledBy(tests.script, root).has(script) ||
      (script === 'check' && calledBy(script, root).has(tests.script)));
  return WANTED.flatMap((wanted): ProjectCheck | ProjectCheck[] => {
    const own = ofRoot(wanted);
    if (own) return wanted !== TESTS && repeatsTests(own.script) ? [] : own.check;
    const checks = ofMembers(wanted, manifests, manager, memberScripts);
    const usesBunsRunner = wanted === TESTS && manager.name === 'bun' && hasFile(manifests, BUN_TEST);
    return checks.length === 0 && usesBunsRunner ? { kind: 'test', run: 'bun test' } : checks;
  });
}

function checkOf(
  { scripts: names, ...check }: Wanted,
  scripts: Scripts,
  manager: Manager,
): Chosen | undefined {
  const alone =
    check.kind === 'test' && lints('test', scripts)
      ? TESTS_ALONE.filter((name) => !lints(name, scripts))
      : [];
  const present = [...alone, ...names].filter(
    (name) => Object.hasOwn(scripts, name) && !NEVER_ENDS.test(scripts[name] ?? ''),
  );
  const script = present.find((name) => !needsBrowser(name, scripts)) ?? present[0];
  if (!script) return undefined;
  const more = {
    ...(isOneRun(script, scripts) && { emptyWhen: EMPTY }),
    ...(needsBrowser(script, scripts) && { needs: 'a browser' }),
  };
  return { script, check: { ...check, run: manager.run(script), ...more } };
}

/** One command leaves their order to the package manager, but it cannot pass over one that is sure to fail. */
function ofMembers(
  wanted: Wanted,
  manifests: Manifests,
  manager: Manager,
  members: Map<string, Scripts>,
): ProjectCheck[] {
  const found = [...members].flatMap(([folder, scripts]) => {
    const chosen = checkOf(wanted, scripts, manager);
    return chosen ? { folder, ...chosen } : [];
  });
  const { script } = found[0] ?? {};
  if (!script) return [];
  const reached = [...members.keys()].filter((folder) => packageIn(manifests, folder)?.scripts[script]);
  const areAlike = found.every((each) => each.script === script && !each.check.needs);
  if (areAlike && reached.length === found.length)
    return [{ kind: wanted.kind, name: wanted.name, run: manager.runInMembers(script) }];
  return found.map(({ folder, check }) => ({
    ...check,
    name: `${check.name ?? ''} ${folder}`,
    run: inFolder(folder, check.run),
  }));
}

function lints(script: string, scripts: Scripts): boolean {
  return [...calledBy(script, scripts)].some((name) => /^(lint|check)\b/.test(name));
}

function needsBrowser(script: string, scripts: Scripts): boolean {
  const lines = [script, 'postinstall', 'prepare'].flatMap((name) => [...calledBy(name, scripts)]);
  const text = lines.map((name) => linesOf(name, scripts)).join('\n');
  return text.includes('playwright test') && !text.includes('playwright install');
}

/** The script itself, and those that it calls, at any depth. */
function calledBy(script: string, scripts: Scripts): Set<string> {
  const called = new Set([script]);
  for (const name of called) {
    const words = wordsOf(linesOf(name, scripts).match(CALL)?.join(' ') ?? '');
    for (const word of words) if (Object.hasOwn(scripts, word)) called.add(word);
  }
  return called;
}

function linesOf(script: string, scripts: Scripts): string {
  return [`pre${script}`, script, `post${script}`].map((name) => scripts[name]).join('\n');
}
