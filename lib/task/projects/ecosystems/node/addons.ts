import { posix } from 'node:path';
import type { Manifests } from '../../manifests.ts';

const LOCKFILES = ['package-lock.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock'];

/** An addon that may have to be compiled depends on one of these. One that ships its builds needs none. */
const HELPERS = ['bindings', 'nan', 'prebuild-install', 'node-pre-gyp'];
/** For where there is no lockfile, or only its start is read. */
const WELL_KNOWN = ['better-sqlite3', 'sqlite3', 'bcrypt', 'node-pty', 're2', 'isolated-vm', 'cpu-features'];
/** As the name of a dependency, in JSON, YAML or Yarn's own format. */
const SIGN = new RegExp(String.raw`[ "/](${[...HELPERS, ...WELL_KNOWN].join('|')})(": ?["{[]|"? "|@\d)`);

/** Whether the project or one of its dependencies has a native addon. */
export function hasAddon({ paths, texts }: Manifests, members: string[]): boolean {
  const inEach = (name: string): string[] => ['', ...members].map((folder) => posix.join(folder, name));
  return (
    inEach('binding.gyp').some((path) => paths.has(path)) ||
    [...inEach('package.json'), ...LOCKFILES].some((path) => SIGN.test(texts.get(path) ?? ''))
  );
}
