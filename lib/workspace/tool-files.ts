import { posix } from 'node:path';
import type { GitPath } from '../git/paths.ts';

const CACHE_FOLDERS = [
  ...['node_modules/.*', '.pnpm-store', '.yarn/cache', '.yarn/unplugged', '.turbo', '.nyc_output'],
  ...['coverage/tmp', 'coverage/lcov-report', '.gradle', '.terraform'],
  ...[
    '__pycache__',
    '*.egg-info',
    '.pytest_cache',
    '.mypy_cache',
    '.ruff_cache',
    '.hypothesis',
    '.tox',
    'htmlcov',
  ],
  ...['target/**/debug', 'target/**/release', 'target/doc', 'target/tmp'],
];
const CACHE_FILES = [
  ...['.pnp.*', '.yarn/install-state.gz', 'yarn-error.log', '*.tsbuildinfo', '.eslintcache'],
  ...['coverage/lcov.info', 'coverage/coverage-final.json', 'coverage/clover.xml', '*.pyc', '.coverage'],
  ...['CACHEDIR.TAG', 'target/.rust*.json', 'Cargo.lock', 'coverage.out', 'cover.out', 'go.work.sum'],
];

/** Globs of what only a tool writes. Where git ignores these, they are nobody's work. */
export const CACHES: string[] = [
  ...CACHE_FOLDERS.map((folder) => `**/${folder}/**`),
  ...CACHE_FILES.map((file) => `**/${file}`),
];

const PACKAGE_FOLDER = /(?:^|\/)(?:node_modules|bower_components|\.venv|site-packages)\//;
/** What npm, pnpm, Yarn, venv and pip write whenever they install. */
const INSTALL_RECORDS = new Set([
  ...['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'],
  ...['pyvenv.cfg', 'RECORD'],
]);
const MOST_BY_HAND = 100;

/** A folder of packages can hold the agent's own files, such as a test's fixture, unless a package manager wrote there. */
export function withoutInstalled(written: GitPath[]): GitPath[] {
  const counts = new Map<string, number>();
  for (const path of written) {
    const folder = packageFolderOf(path);
    const weight = INSTALL_RECORDS.has(posix.basename(path)) ? Number.POSITIVE_INFINITY : 1;
    if (folder) counts.set(folder, (counts.get(folder) ?? 0) + weight);
  }
  return written.filter((path) => (counts.get(packageFolderOf(path)) ?? 0) <= MOST_BY_HAND);
}

function packageFolderOf(path: GitPath): string {
  const match = PACKAGE_FOLDER.exec(path);
  return match ? path.slice(0, match.index + match[0].length) : '';
}
