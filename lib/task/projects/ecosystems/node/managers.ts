import type { Wish } from '../../ecosystem.ts';
import { type Manifests, wordsOf } from '../../manifests.ts';
import { packageIn } from './package.ts';

export const NODE_MANAGERS = ['npm', 'pnpm', 'yarn', 'bun'] as const;
type ManagerName = (typeof NODE_MANAGERS)[number];

/** How one project's package manager is called. */
export interface Manager {
  name: ManagerName;
  because: string;
  tools: string[];
  versions: Wish[];
  install: string[];
  run(script: string): string;
  /** In each member of the workspace that has the script. */
  runInMembers(script: string): string;
}

type Sign = [file: string, manager: ManagerName];

const LOCKFILES: Sign[] = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['bun.lock', 'bun'],
  ['bun.lockb', 'bun'],
  ['yarn.lock', 'yarn'],
  ['package-lock.json', 'npm'],
  ['npm-shrinkwrap.json', 'npm'],
];

/** With no `packageManager`, the first of these that exists decides. */
const SIGNS: Sign[] = [
  ...LOCKFILES,
  ['pnpm-workspace.yaml', 'pnpm'],
  ['.yarnrc.yml', 'yarn'],
  ['bunfig.toml', 'bun'],
];

export function hasLockfile({ paths }: Manifests, folder: string): boolean {
  return LOCKFILES.some(([file]) => paths.has(`${folder}/${file}`));
}

export function managerOf(manifests: Manifests, ci = ''): Manager {
  const pin = packageIn(manifests)?.packageManager ?? '';
  const pinned = NODE_MANAGERS.find((name) => pin.startsWith(`${name}@`));
  const [file, shown] =
    SIGNS.find(([path, name]) => manifests.paths.has(path) && name === (pinned ?? name)) ?? [];
  const name = pinned ?? shown ?? 'npm';
  const because = file ?? 'package.json';
  return {
    name,
    because,
    versions: wishesOf(name, because, manifests, pin),
    ...COMMANDS[name](manifests, pin, ci),
  };
}

function wishesOf(program: ManagerName, because: string, manifests: Manifests, pin: string): Wish[] {
  // Yarn 1 hands over to a release that the repository holds.
  if (program === 'yarn' && /^yarnPath:/m.test(manifests.texts.get('.yarnrc.yml') ?? ''))
    return [{ program, version: '1', file: '.yarnrc.yml', isUnstated: true }];
  const version = /^\w+@(\d[\w.-]*)/.exec(pin)?.[1];
  if (version && pin.startsWith(program)) return [{ program, version, file: 'package.json' }];
  const implied = impliedVersion(program, manifests);
  return implied ? [{ program, version: implied, file: because, isLimit: true }] : [];
}

/** The major versions that can install from the lockfile without changing it. */
function impliedVersion(name: ManagerName, manifests: Manifests): string | undefined {
  if (name === 'yarn') return berryVersion(manifests, '') ?? '1';
  const format = /^lockfileVersion: ['"]?(\d+)/m.exec(manifests.texts.get('pnpm-lock.yaml') ?? '')?.[1];
  return name === 'pnpm' && format ? { 5: '7', 6: '8', 9: '>=9' }[format] : undefined;
}

/** Without these, some projects do not install at all. */
const LENIENT = ['--legacy-peer-deps', '--force', '--ignore-engines'];

/** With those of the flags that CI gives the same program when it installs the project. */
function asInCi(install: string, ci: string): string {
  const [program] = install.split(' ');
  const calls =
    ci.match(new RegExp(`\\b${program}( (ci|i|install))?( --[\\w=-]+)+ ?(?=$|[;&|])`, 'gm')) ?? [];
  const words = calls.flatMap(wordsOf);
  return [install, ...LENIENT.filter((flag) => words.includes(flag))].join(' ');
}

const calling = (program: string) => (script: string) =>
  script === 'test' ? `${program} test` : `${program} run ${script}`;
const npmInMembers = (script: string): string => `${calling('npm')(script)} --workspaces --if-present`;

const COMMANDS: Record<
  ManagerName,
  (manifests: Manifests, pin: string, ci: string) => Omit<Manager, 'name' | 'because' | 'versions'>
> = {
  npm: ({ paths }, _, ci) => ({
    tools: ['node', 'npm'],
    install: [
      asInCi(
        paths.has('package-lock.json') || paths.has('npm-shrinkwrap.json') ? 'npm ci' : 'npm install',
        ci,
      ),
    ],
    run: calling('npm'),
    runInMembers: npmInMembers,
  }),
  pnpm: ({ paths }) => ({
    tools: ['node', 'pnpm'],
    install: [`pnpm install --${paths.has('pnpm-lock.yaml') ? '' : 'no-'}frozen-lockfile`],
    run: calling('pnpm'),
    runInMembers: (script) => `pnpm --recursive --if-present run ${script}`,
  }),
  bun: ({ paths }) => ({
    tools: ['node', 'bun'],
    install: [
      `bun install --${paths.has('bun.lock') || paths.has('bun.lockb') ? 'frozen-lockfile' : 'no-save'}`,
    ],
    // `bun test` is Bun's own runner, whatever the script says.
    run: (script) => `bun run ${script}`,
    runInMembers: (script) => `bun run --filter '*' ${script}`,
  }),
  yarn(manifests, pin, ci) {
    const isLocked = manifests.paths.has('yarn.lock');
    const berry = berryVersion(manifests, pin);
    const yarn = { tools: ['node', 'yarn'], run: calling('yarn') };
    // Yarn 1 cannot pass over a member that has no such script.
    if (!berry)
      return {
        ...yarn,
        install: [asInCi(`yarn install --${isLocked ? 'frozen' : 'pure'}-lockfile`, ci)],
        runInMembers: npmInMembers,
      };
    const install = `yarn install --${isLocked ? '' : 'no-'}immutable`;
    const runInMembers = (script: string): string =>
      `yarn workspaces foreach --all ${script === 'build' ? '--topological-dev ' : ''}run ${script}`;
    return { ...yarn, install: [install], runInMembers };
  },
};

/** Nothing for Yarn 1. Without a pin, the lockfile's format gives the major version. */
function berryVersion({ paths, texts }: Manifests, pin: string): string | undefined {
  const version = /^yarn@(\d[\w.-]*)/.exec(pin)?.[1];
  if (version) return version.startsWith('1.') ? undefined : version;
  const lockfile = texts.get('yarn.lock');
  if (!lockfile) return paths.has('.yarnrc.yml') ? '4' : undefined;
  const format = /^__metadata:\s+version: (\d+)/m.exec(lockfile)?.[1];
  if (!format) return undefined;
  if (Number(format) <= 4) return '2';
  return Number(format) <= 6 ? '3' : '4';
}
