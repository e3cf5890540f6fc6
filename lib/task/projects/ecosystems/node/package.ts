import { posix } from 'node:path';
import { z } from 'zod';
import { yamlIn } from '../../../../domain/policy/yaml-bounds.ts';
import { type Manifests, parsed } from '../../manifests.ts';
import { foldersMatching } from '../../members.ts';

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
  return foldersMatching(globs ?? [], 'package.json', manifests);
}
