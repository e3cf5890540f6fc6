import { posix } from 'node:path';
import { gitignoreOf } from '../../domain/policy/transfer-filter.ts';
import { type GitPath, pathText } from '../../infra/git/paths.ts';
import { countsOf } from '../../util/multiset.ts';

/** Folders that no file is ever moved to, and that can be huge, so they are not even listed. */
export const UNLISTED: string[] = ['node_modules/.*', '.pnpm-store', '.gradle', '.terraform', '__pycache__'];

export const PACKAGE_FOLDERS: string[] = ['node_modules', 'bower_components', '.venv', 'site-packages'];

/** Gitignore patterns of what only a tool writes. */
const CACHES = gitignoreOf([
  ...['/.pnp.*', '/.yarn/cache/', '/.yarn/unplugged/', '/.yarn/install-state.gz', 'yarn-error.log'],
  ...['.turbo/', '*.tsbuildinfo', '.eslintcache', '.nyc_output/'],
  ...['tmp/', 'lcov*', 'coverage-*.json', 'clover.xml'].map((name) => `**/coverage/${name}`),
  ...['*.pyc', '*.egg-info/', '.pytest_cache/', '.mypy_cache/', '.ruff_cache/', '.hypothesis/', '.tox/'],
  ...['.coverage', 'htmlcov/', '/coverage.out', '/cover.out', '/go.work.sum'],
  ...['/target/**/debug/', '/target/**/release/', '/target/doc/', '/target/tmp/', '/target/.rust*.json'],
  ...['CACHEDIR.TAG', '/Cargo.lock'],
]);

const HTML_REPORT = gitignoreOf(
  [
    ...['**/*.html', 'base.css', 'prettify.*', 'block-navigation.js'],
    ...['sorter.js', 'favicon.png', 'sort-arrow-sprite.png'],
  ].map((name) => `**/coverage/${name}`),
);

/** What npm, pnpm, Yarn, venv and pip write whenever they install. */
const INSTALL_RECORD =
  /^(\.package-lock\.json|\.modules\.yaml|\.pnpm-workspace-state.*|\.yarn-integrity|\.yarn-state\.yml|pyvenv\.cfg|RECORD)$/;
const MOST_BY_HAND = 100;

/** A page in `coverage/` is the agent's own, unless Istanbul has written its report there. */
export function withoutCaches(paths: GitPath[]): GitPath[] {
  const hasReport = paths.some((path) => path.endsWith('coverage/block-navigation.js'));
  const isCache = (path: string): boolean => CACHES.ignores(path) || (hasReport && HTML_REPORT.ignores(path));
  return paths.filter((path) => !isCache(pathText(path)));
}

/** The outermost folder of packages that the path lies in, or nothing. */
export function packageFolderOf(path: GitPath): string {
  const names = path.split('/').slice(0, -1);
  return names.slice(0, names.findIndex((name) => PACKAGE_FOLDERS.includes(name)) + 1).join('/');
}

/**
 * A folder of packages can hold the agent's own files, such as a test's fixture, unless a package manager wrote
 * there. That leaves its record only at the top of a workspace, so one also counts for the folders below
 * that lie beside one of the tracked `manifests`.
 */
export function withoutInstalled(written: GitPath[], manifests: GitPath[]): GitPath[] {
  const folders = written.map(packageFolderOf);
  const recorded = written.filter((path) => INSTALL_RECORD.test(posix.basename(path))).map(packageFolderOf);
  const projects = [...new Set(recorded)].filter(Boolean).map((folder) => posix.join('/', folder, '../'));
  const members = new Set(manifests.map(posix.dirname));
  const isRecorded = (folder: string): boolean =>
    recorded.includes(folder) ||
    (members.has(posix.dirname(folder)) && projects.some((project) => `/${folder}`.startsWith(project)));
  const installed = new Set(
    Array.from(countsOf(folders.filter(Boolean))).flatMap(([folder, count]) =>
      count > MOST_BY_HAND || isRecorded(folder) ? folder : [],
    ),
  );
  return written.filter((_, i) => !installed.has(folders[i] ?? ''));
}
