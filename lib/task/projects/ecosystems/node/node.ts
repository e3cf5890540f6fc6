import { posix } from 'node:path';
import type { Ecosystem } from '../../ecosystem.ts';
import { type Manifests, wordsOf } from '../../manifests.ts';
import { hasAddon } from './addons.ts';
import { bootstrapOf } from './lerna.ts';
import { hasLockfile, managerOf } from './managers.ts';
import { membersOf, packageIn, specifiersOf } from './package.ts';
import { checksOf, scriptsIn } from './scripts.ts';
import { nodeInCi } from './versions.ts';

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepare'];
const SETTINGS = ['.npmrc', '.yarnrc', '.yarnrc.yml'];

export const node: Ecosystem = {
  id: 'node',
  marker: /(^|\/)(package\.json|pnpm-workspace\.yaml)$/,
  sources: /\.([cm]?[jt]sx?|vue|svelte)$/,
  reads:
    /(^|\/)((package(-lock)?|lerna)\.json|pnpm-(lock|workspace)\.yaml|(yarn|bun)\.lock|\.yarnrc(\.yml)?|\.npmrc)$/,
  inputs:
    /(^|\/)((package(-lock)?|lerna)\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|bunfig\.toml|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js)$|(^|\/)(patches|\.yarn\/(patches|plugins|releases))\/|\.prisma$/,
  keeps: {
    workspace:
      /(^|\/)(node_modules(\/|$)|\.pnp\.|\.yarn\/(cache|unplugged|install-state\.gz)(\/|$)|yarn\.lock$)/,
    // A package manager that the project pins, Berry's packages, and the programs that install scripts fetch.
    home: /^(\.local|\.yarn\/berry\/cache|\.cache\/(node\/corepack|puppeteer|ms-playwright|Cypress))(\/|$)/,
  },
  downloads:
    /^(\.npm\/_cacache|\.cache\/(pnpm|pnpm-store|yarn)|\.yarn\/berry\/(cache|metadata)|\.bun\/install\/cache)(\/|$)/,
  artifacts: [
    ...['node_modules/', '/.pnp.*', '/.yarn/cache/', '/.yarn/unplugged/', '/.yarn/install-state.gz'],
    ...['/coverage/', '.nyc_output/', '*.tsbuildinfo', '.eslintcache', '.turbo/', 'yarn-error.log'],
  ],

  describe(manifests, folder, repository) {
    const { paths, texts } = manifests;
    if (!paths.has('package.json') && !paths.has('pnpm-workspace.yaml')) return undefined;
    const manager = managerOf(manifests, repository.ci);
    const isPnpm = manager.name === 'pnpm';
    const members = membersOf(manifests, { isPnpm });
    const lerna = isWorkspace(manifests) ? undefined : bootstrapOf(manifests);
    const tools = [
      manager.tools,
      lerna?.tool ?? [],
      hasAddon(manifests, members) ? 'node-addons' : [],
    ].flat();
    return {
      manager: manager.name,
      because: manager.because,
      tools: [...new Set(tools)],
      versions: [...manager.versions, ...nodeInCi(repository, folder)],
      install: needsNothing(manifests)
        ? undefined
        : { commands: manager.install.concat(lerna?.command ?? []), named: namedPaths(manifests) },
      checks: checksOf(manifests, manager, members),
      includes: (inner) =>
        (lerna?.members ?? members).includes(inner) ||
        (isWorkspace(manifests) && !standsAlone(manifests, inner)),
      variables: SETTINGS.flatMap((path) => texts.get(path)?.match(/(?<=\$\{)\w+(?=\})/g) ?? []),
      env({ home }) {
        // Left to itself, pnpm puts its store in the checkout, since HOME is another mount.
        const store = `${home}/.cache/pnpm-store`;
        return isPnpm ? { env: { npm_config_store_dir: store, pnpm_config_store_dir: store } } : {};
      },
    };
  },
};

function isWorkspace(manifests: Manifests): boolean {
  return manifests.paths.has('pnpm-workspace.yaml') || Boolean(packageIn(manifests)?.workspaces.length);
}

function standsAlone(manifests: Manifests, folder: string): boolean {
  return hasLockfile(manifests, folder) || 'test' in scriptsIn(manifests, folder);
}

function needsNothing(manifests: Manifests): boolean {
  const root = packageIn(manifests);
  return root !== undefined && !isWorkspace(manifests) && specifiersOf(root).length === 0;
}

/** Local packages, which may be installed as copies, and the files that install scripts name. */
function namedPaths(manifests: Manifests): string[] {
  return [...manifests.texts.keys()].flatMap((path) => {
    const folder = posix.dirname(path);
    const manifest = posix.basename(path) === 'package.json' && packageIn(manifests, folder);
    if (!manifest) return [];
    const beside = (name: string): string => posix.join(folder, name);
    const local = specifiersOf(manifest).flatMap((specifier) => /^file:(.+)/.exec(specifier)?.[1] ?? []);
    const words = INSTALL_SCRIPTS.flatMap((name) => wordsOf(manifest.scripts[name] ?? ''));
    return [
      ...local.map(beside),
      ...words.map(beside).filter((file) => manifests.paths.has(file) || file.startsWith('../')),
    ];
  });
}
