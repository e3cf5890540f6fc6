import { posix } from 'node:path';
import { z } from 'zod';
import { type NodeManager, nodeManagerOf } from '../../../util/settings/node-managers.ts';
import { type Ecosystem, type Install, type Manifests, parsed, wordsOf } from '../ecosystem.ts';

const Table = z.record(z.string(), z.unknown()).catch({});
const Package = z.object({
  packageManager: z.string().catch(''),
  workspaces: z.unknown().optional(),
  scripts: Table,
  dependencies: Table,
  devDependencies: Table,
  optionalDependencies: Table,
  peerDependencies: Table,
});
type Package = z.infer<typeof Package>;

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];

export const node: Ecosystem = {
  marker: /^(package\.json|pnpm-workspace\.yaml)$/,
  reads: /(^|\/)package\.json$|^(yarn\.lock|\.yarnrc(\.yml)?|\.npmrc)$/,
  inputs:
    /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js)$|^(patches|\.yarn\/(patches|plugins|releases))\/|\.prisma$/,
  keeps: {
    workspace:
      /(^|\/)node_modules(\/|$)|^\.pnp\.|^\.yarn\/(cache|unplugged|install-state\.gz)(\/|$)|^yarn\.lock$/,
    // A package manager that the project pins, Berry's packages, and the programs that install scripts fetch.
    home: /^(\.local|\.yarn\/berry\/cache|\.cache\/(node\/corepack|puppeteer|ms-playwright|Cypress))(\/|$)/,
  },
  downloads: /^(\.npm\/_cacache|\.cache\/(pnpm|pnpm-store|yarn)|\.yarn\/berry\/(cache|metadata))(\/|$)/,
  artifacts: [
    ...['node_modules/', '/.pnp.*', '/.yarn/cache/', '/.yarn/unplugged/', '/.yarn/install-state.gz'],
    ...['/coverage/', '.nyc_output/', '*.tsbuildinfo', '.eslintcache', 'yarn-error.log'],
  ],

  install(manifests) {
    const root = packageAt(manifests, 'package.json');
    const isWorkspace = root?.workspaces !== undefined || manifests.paths.has('pnpm-workspace.yaml');
    if (root && !isWorkspace && specifiersOf(root).length === 0) return undefined;
    return { ...INSTALLS[managerOf(manifests)](manifests), named: namedPaths(manifests) };
  },

  variables: ({ texts }) =>
    ['.npmrc', '.yarnrc', '.yarnrc.yml'].flatMap(
      (path) => texts.get(path)?.match(/(?<=\$\{)\w+(?=\})/g) ?? [],
    ),

  env(manifests, { home }): Record<string, string> {
    // Left to itself, pnpm puts its store in the checkout, since HOME is another mount.
    const store = `${home}/.cache/pnpm-store`;
    return managerOf(manifests) === 'pnpm'
      ? { npm_config_store_dir: store, pnpm_config_store_dir: store }
      : {};
  },
};

const INSTALLS: Record<NodeManager, (manifests: Manifests) => Install> = {
  npm: ({ paths }) => ({
    tools: ['node', 'npm'],
    commands: [paths.has('package-lock.json') || paths.has('npm-shrinkwrap.json') ? 'npm ci' : 'npm install'],
  }),
  pnpm: ({ paths }) => ({
    tools: ['node', 'pnpm'],
    commands: [`pnpm install --${paths.has('pnpm-lock.yaml') ? '' : 'no-'}frozen-lockfile`],
  }),
  yarn(manifests) {
    const isLocked = manifests.paths.has('yarn.lock');
    const tools = ['node', 'yarn'];
    const berry = berryVersion(manifests);
    if (!berry) return { tools, commands: [`yarn install --${isLocked ? 'frozen' : 'pure'}-lockfile`] };
    const install = `yarn install --${isLocked ? '' : 'no-'}immutable`;
    // Any yarn hands over to a release that the repository holds.
    if (/^yarnPath:/m.test(manifests.texts.get('.yarnrc.yml') ?? '')) return { tools, commands: [install] };
    // Not Corepack: newer Nodes lack it, and it would pass by the operator's npm mirror.
    const fetch = `npm install --global --prefix "$HOME/.local" @yarnpkg/cli-dist@${berry}`;
    return { tools: ['node', 'npm'], commands: [fetch, install] };
  },
};

function packageAt({ texts }: Manifests, path: string): Package | undefined {
  return Package.safeParse(parsed(JSON.parse, texts.get(path))).data;
}

function specifiersOf(manifest: Package): string[] {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies } = manifest;
  return [dependencies, devDependencies, optionalDependencies, peerDependencies]
    .flatMap(Object.values)
    .map(String);
}

function pinOf(manifests: Manifests): string {
  return packageAt(manifests, 'package.json')?.packageManager ?? '';
}

function managerOf(manifests: Manifests): NodeManager {
  return nodeManagerOf(pinOf(manifests), (path) => manifests.paths.has(path));
}

/** Nothing for Yarn 1. Without a pin, the lockfile's format gives the major version. */
function berryVersion(manifests: Manifests): string | undefined {
  const version = /^yarn@(\d[\w.-]*)/.exec(pinOf(manifests))?.[1];
  if (version) return version.startsWith('1.') ? undefined : version;
  const lockfile = manifests.texts.get('yarn.lock');
  if (!lockfile) return manifests.paths.has('.yarnrc.yml') ? '4' : undefined;
  const format = /^__metadata:\s+version: (\d+)/m.exec(lockfile)?.[1];
  if (!format) return undefined;
  if (Number(format) <= 4) return '2';
  return Number(format) <= 6 ? '3' : '4';
}

/** Local packages, which may be installed as copies, and the files that install scripts name. */
function namedPaths(manifests: Manifests): string[] {
  return [...manifests.texts.keys()].flatMap((path) => {
    const manifest = posix.basename(path) === 'package.json' && packageAt(manifests, path);
    if (!manifest) return [];
    const beside = (name: string): string => posix.join(posix.dirname(path), name);
    const local = specifiersOf(manifest).flatMap((specifier) => /^file:(.+)/.exec(specifier)?.[1] ?? []);
    const words = INSTALL_SCRIPTS.flatMap((name) => wordsOf(String(manifest.scripts[name] ?? '')));
    return [...local.map(beside), ...words.map(beside).filter((file) => manifests.paths.has(file))];
  });
}
