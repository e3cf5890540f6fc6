import { posix } from 'node:path';
import type { DroppedEdit } from '../../domain/outcome/report.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { type GitPath, pathText } from '../../infra/git/paths.ts';
import { countsOf } from '../../util/multiset.ts';
import { packageFolderOf, withoutCaches } from './tool-files.ts';

const MB = 1024 * 1024;
/** More files than this in one ignored folder, or of one kind, are taken for a build's output, and named as one. */
const FEW = 10;
const KEPT = { bytes: 20 * MB, filesOfOutput: 500, bytesOfOutput: 2 * MB };

/** New files that git ignores: those of one ignored folder, or the scattered ones that share an extension. */
export interface IgnoredGroup {
  name: GitPath;
  paths: GitPath[];
}

/** Without caches. What a person is likeliest to miss comes first. */
export function groupIgnored(paths: GitPath[], folders: GitPath[]): IgnoredGroup[] {
  const isIgnored = new Set<string>(folders);
  const groups = new Map<string, GitPath[]>();
  for (const path of withoutCaches(paths)) {
    const above = Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index + 1));
    const name =
      above.find((folder) => isIgnored.has(folder)) ?? `*${posix.extname(path) || posix.basename(path)}`;
    groups.get(name)?.push(path) ?? groups.set(name, [path]);
  }
  const rank = ({ name, paths }: IgnoredGroup): number =>
    paths.length <= FEW && !name.endsWith('/') ? 0 : paths.length;
  return Array.from(groups, ([name, paths]) => ({ name: name as GitPath, paths })).sort(
    (a, b) => rank(a) - rank(b),
  );
}

/** The files whose size decides whether they are kept. */
export function worthMeasuring(groups: IgnoredGroup[]): GitPath[] {
  return groups.flatMap(({ paths }) => (paths.length <= KEPT.filesOfOutput ? paths : oddOnesOf(paths)));
}

/** The files that stay with the run. Of a build's output that does not fit, only the odd ones do. */
export function worthKeeping(groups: IgnoredGroup[], sizes: Map<GitPath, number>): GitPath[] {
  const bytesOf = (paths: GitPath[]): number =>
    paths.reduce((sum, path) => sum + (sizes.get(path) ?? Number.POSITIVE_INFINITY), 0);
  const fitting = (units: GitPath[][], room: number): GitPath[] => {
    const tooLarge = overflow(units, bytesOf, room);
    return units.filter((unit) => !tooLarge.has(unit)).flat();
  };
  const single = groups.flatMap(({ paths }) => (paths.length <= FEW ? paths.map((path) => [path]) : []));
  const output = groups.flatMap(({ paths }) => (paths.length > FEW ? [paths] : []));
  const whole = new Set(fitting(output, KEPT.bytesOfOutput));
  const odd = output.flatMap(oddOnesOf).flatMap((path) => (whole.has(path) ? [] : [[path]]));
  return [...fitting(single, KEPT.bytes), ...whole, ...fitting(odd, KEPT.bytesOfOutput)];
}

/** Those of a rare extension, such as a script that the agent put among a build's objects. */
function oddOnesOf(paths: GitPath[]): GitPath[] {
  const counts = countsOf(paths.map(posix.extname));
  const isRare = (path: GitPath): boolean => (counts.get(posix.extname(path)) ?? 0) <= FEW;
  return paths.filter(isRare).slice(0, KEPT.filesOfOutput);
}

/** The lines of the result, each with the files that it stands for. */
export function namesOfIgnored(
  groups: IgnoredGroup[],
  kept: Set<GitPath>,
  isFiltered: (path: GitPath) => boolean,
): { edit: DroppedEdit; paths: GitPath[] }[] {
  function because(paths: GitPath[]): DroppedEdit['because'] {
    if (paths.every(isFiltered)) return 'filtered';
    if (!paths.every((path) => kept.has(path))) return 'ignored-too-large';
    return paths.some(packageFolderOf) ? 'in-packages' : 'ignored';
  }
  return groups.flatMap(({ name, paths }) =>
    paths.length > FEW
      ? { edit: { path: pathText(name), because: because(paths), files: paths.length }, paths }
      : paths.map((path) => ({ edit: { path: pathText(path), because: because([path]) }, paths: [path] })),
  );
}
