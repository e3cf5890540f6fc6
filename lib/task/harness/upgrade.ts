import { posix } from 'node:path';
import { type DefaultFile, idsOf, type Offered, WORKFLOWS } from './defaults.ts';

/** What becomes of a default that the control branch has not been offered yet. */
export interface UpgradeStep {
  file: DefaultFile;
  action: 'replace' | 'add' | 'keep-edited' | 'keep-deleted' | 'same';
}

/** By path. A link, or a file too large to be a default, has no content. */
export type PresentFiles = Map<string, Buffer | undefined>;

export function planUpgrade(defaults: DefaultFile[], offered: Offered, present: PresentFiles): UpgradeStep[] {
  return defaults
    .filter(({ path, id }) => !offered[path]?.includes(id))
    .map((file) => ({ file, action: actionFor(file, offered, present) }));
}

function actionFor(
  { path, id }: DefaultFile,
  offered: Offered,
  present: PresentFiles,
): UpgradeStep['action'] {
  const earlier = offered[path];
  if (present.has(path)) {
    const content = present.get(path);
    const ids = content ? idsOf(content) : [];
    if (ids.includes(id)) return 'same';
    return ids.some((each) => earlier?.includes(each)) ? 'replace' : 'keep-edited';
  }
  const paths = [...present.keys()];
  if (paths.some((other) => stemOf(other) === stemOf(path) || other.startsWith(`${path}/`)))
    return 'keep-edited';
  return earlier || isInDeletedFolder(path, Object.keys(offered), paths) ? 'keep-deleted' : 'add';
}

/** Where the folder is gone, all defaults hold. One file in it would put an end to the others. */
function isInDeletedFolder(path: string, offered: string[], present: string[]): boolean {
  const folder = posix.dirname(path);
  const isInside = (other: string): boolean => other.startsWith(`${folder}/`);
  return folder === WORKFLOWS && offered.some(isInside) && !present.some(isInside);
}

function stemOf(path: string): string {
  return path.replace(/\.ya?ml$/i, '');
}
