import { shellWord } from '../../../../domain/messages/text/format.ts';
import type { ProjectCheck } from '../../ecosystem.ts';
import { inPackage, type Package, type Packages } from './packages.ts';
import { packageOf } from './pyproject.ts';

interface Linter extends Pick<ProjectCheck, 'kind'> {
  name: string;
  /** Its package, and its table in pyproject.toml. */
  program: string;
  inCi: RegExp;
  /** The files that are its settings. */
  files?: string[];
  /** Without settings, its options are on CI's command line, and may make it far less strict. */
  needsSettings?: boolean;
  run(pkg: Package): string;
}

const RUFF = { program: 'ruff', files: ['ruff.toml', '.ruff.toml'] };
const MYPY_FILES = ['mypy.ini', '.mypy.ini'];

const LINTERS: Linter[] = [
  {
    kind: 'types',
    name: 'mypy',
    program: 'mypy',
    inCi: /\bmypy\b/,
    files: MYPY_FILES,
    needsSettings: true,
    run: (pkg) => (namesOwnFiles(pkg) ? 'mypy' : `mypy ${sourcesOf(pkg)}`),
  },
  {
    kind: 'types',
    name: 'pyright',
    program: 'pyright',
    inCi: /\bpyright\b/,
    needsSettings: true,
    files: ['pyrightconfig.json'],
    run: () => 'pyright',
  },
  {
    kind: 'types',
    name: 'ty',
    program: 'ty',
    inCi: /\bty check\b/,
    run: (pkg) => `ty check ${sourcesOf(pkg)}`,
  },
  {
    kind: 'lint',
    name: 'ruff',
    ...RUFF,
    inCi: /\bruff[ -](check|action)\b|\bid: ruff\b(?!-)/,
    // Its settings can tell it to mend what it finds, and then it passes.
    run: () => 'ruff check --no-fix .',
  },
  {
    kind: 'lint',
    name: 'flake8',
    program: 'flake8',
    inCi: /\bflake8\b/,
    needsSettings: true,
    files: ['.flake8'],
    run: () => 'flake8',
  },
  {
    kind: 'lint',
    name: 'ruff format',
    ...RUFF,
    inCi: /\bruff[ -]format\b/,
    run: () => 'ruff format --check .',
  },
  { kind: 'lint', name: 'black', program: 'black', inCi: /\bblack\b(?![:-])/, run: () => 'black --check .' },
];

/** Those that the project installs and its CI runs. Each runs at the root, unless only members have settings for it. */
export function lintersOf(packages: Packages, installed: string[], ci: string): ProjectCheck[] {
  const [root] = packages;
  const programs = new Set(installed.map(packageOf));
  return LINTERS.filter(({ program, inCi }) => programs.has(program) && inCi.test(ci)).flatMap((linter) => {
    const { kind, name, run, needsSettings } = linter;
    const configured = packages.filter((pkg) => hasSettings(pkg, linter));
    const isForAll = configured.includes(root) || (configured.length === 0 && !needsSettings);
    return (isForAll ? [root] : configured).map((pkg) => inPackage(pkg, { kind, name, run: run(pkg) }));
  });
}

function hasSettings({ pyproject, paths, textOf }: Package, { program, files = [] }: Linter): boolean {
  return (
    program in pyproject.tool ||
    files.some((file) => paths.includes(file)) ||
    ['setup.cfg', 'tox.ini'].some((file) => textOf(file).includes(`[${program}]`))
  );
}

function namesOwnFiles({ pyproject, textOf }: Package): boolean {
  const inTable = ['files', 'packages', 'modules'].some((key) => key in Object(pyproject.tool.mypy));
  const sections = [...MYPY_FILES, 'setup.cfg'].map(
    (file) => textOf(file).split('[mypy]')[1]?.split('\n[')[0],
  );
  return inTable || sections.some((section) => /^(files|packages|modules) *=/m.test(section ?? ''));
}

/** Without the tests, whose types many projects do not check. */
function sourcesOf({ paths }: Package): string {
  if (paths.some((path) => /^src\/.*\.py$/.test(path))) return 'src';
  const folders = paths.flatMap((path) => /^(?!tests?\/)\w+(?=\/__init__\.py$)/.exec(path)?.[0] ?? []);
  return folders.map(shellWord).join(' ') || '.';
}
