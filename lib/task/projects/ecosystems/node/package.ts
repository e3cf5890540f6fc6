import { posix } from 'node:path';
import ignore from 'ignore';
import { z } from 'zod';
import { yamlIn } from '../../../../domain/policy/yaml-bounds.ts';
import { type Manifests, parsed } from '../../manifests.ts';

const MAX_MEMBERS = 500;
/** The pull request chooses the globs, and many wildcards in one can take minutes to match. */
const SLOW_GLOB = /\*[^/*]+\*|\*{3}|(\*\*.*){3}|^.{200}/s;

const Table = z.record(z.string(), z.unknown()).catch({});
const Globs = z.array(z.string());
const Packages = z.object({ packages: Globs }).transform(({ packages }) => packages);

const Package = z.object({
  packageManager: z.string().catch(''),
  workspaces: z.union([Globs, Packages]).catch([]),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  dependencies: Table,
  devDependencies: Table,
  optionalDependencies: Table,
  peerDependencies: Table,
});
export type Package = z.infer<typeof Package>;

export function packageIn({ texts }: Manifests, folder = ''): Package | undefined {
  return Package.safeParse(parsed(JSON.parse, texts.get(posix.join(folder, 'package.json')))).data;
}

/** The versions, paths and addresses that a package asks for. */
export function specifiersOf(manifest: Package): string[] {
  const { dependencies, devDependencies, optionalDependencies, peerDependencies } = manifest;
  return [dependencies, devDependencies, optionalDependencies, peerDependencies]
    .flatMap(Object.values)
    .map(String);
}

/** The folders of a workspace's packages. */
export function membersOf(manifests: Manifests, { isPnpm }: { isPnpm: boolean }): string[] {
  const globs = isPnpm
    ? Packages.safeParse(yamlIn(manifests.texts.get('pnpm-workspace.yaml') ?? '')).data
    : packageIn(manifests)?.workspaces;
  const patterns = (globs ?? [])
    .slice(0, MAX_MEMBERS)
    .filter((glob) => !SLOW_GLOB.test(glob.slice(0, 200)))
    .flatMap(withoutBraces)
    .map((glob) =>
      glob.replace(
        /^(!?)(.*)/s,
        (_, not: string, folder: string) => not + posix.join('/', folder, 'package.json'),
      ),
    );
  const members = ignore({ allowRelativePaths: true }).add(patterns.slice(0, MAX_MEMBERS));
  return [...manifests.texts.keys()]
    .filter((path) => path.endsWith('/package.json') && members.ignores(path))
    .slice(0, MAX_MEMBERS)
    .map(posix.dirname);
}

/** Gitignore patterns have none. */
function withoutBraces(glob: string): string[] {
  const [, before, choices, after] = /^([^{]*)\{([^{}]*)\}([^{]*)$/.exec(glob) ?? [];
  return choices ? choices.split(',').map((choice) => `${before}${choice}${after}`) : [glob];
}
