import { hasContent } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { pathText } from '../../infra/git/paths.ts';
import { listTree, MODE, type TreeEntry } from '../../infra/git/trees.ts';
import { tellsOfServices } from '../services/plan.ts';
import { isVersionFile } from '../toolchains/version-files.ts';
import { CI_FILES } from './ci-commands.ts';
import { ECOSYSTEMS } from './ecosystems/all.ts';
import { make } from './ecosystems/make.ts';
import type { Manifests } from './manifests.ts';

/** The start of a lockfile is enough, and any other manifest of this size would hold up the event loop. */
const MAX_TEXT_BYTES = 512 * 1024;

const READ = [...ECOSYSTEMS, make].map(({ reads }) => reads).concat(CI_FILES);

export function isManifest(path: string): boolean {
  const isRead = READ.some((pattern) => pattern.test(path)) || isVersionFile(path) || tellsOfServices(path);
  return isRead && !/[\r\n]|(^|\/)node_modules\//.test(path);
}

/** Of a commit or a tree. Only reads: no code of the repository's runs. */
export async function readManifests(dir: GitDir, tree: string, listed?: TreeEntry[]): Promise<Manifests> {
  const entries = (listed ?? (await listTree(dir, tree))).map((entry) => ({
    entry,
    path: pathText(entry.path),
  }));
  const wanted = entries.filter(({ entry, path }) => isManifest(path) && hasContent(entry));
  // By path, so that a link is followed.
  const names = wanted.map(({ path }) => `${tree}:${path}`);
  const contents = await readFiles(dir, names);
  const decoder = new TextDecoder();
  return {
    paths: new Set(entries.map(({ path }) => path)),
    texts: new Map(
      wanted.map(({ path }, at) => [path, decoder.decode(contents[at]?.subarray(0, MAX_TEXT_BYTES))]),
    ),
    submodules: entries.filter(({ entry }) => entry.mode === MODE.submodule).map(({ path }) => path),
  };
}
