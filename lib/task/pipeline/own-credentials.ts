import { changedPaths, hasContent, type TreePair } from '../../infra/git/diff.ts';
import { type GitDir, git } from '../../infra/git/git.ts';
import { readBlobs } from '../../infra/git/objects.ts';
import { gitPath, pathText } from '../../infra/git/paths.ts';
import { editTree, type TreeEdit } from '../../infra/git/trees.ts';

/** Stands where a credential of Lathe's was. A patch that has it is no more pushed than one with the credential. */
export const REMOVED = 'LATHE_REMOVED_A_CREDENTIAL_HERE';

/** The change without these values, so that it can be saved, and shown to an agent. */
export async function withoutCredentials<T extends TreePair>(
  dir: GitDir,
  change: T,
  values: string[],
): Promise<T> {
  if (values.length === 0) return change;
  const written = (await changedPaths(dir, change)).flatMap(({ path, after }) =>
    hasContent(after) ? { path, ...after } : [],
  );
  const blobs = await readBlobs(
    dir,
    written.map(({ id }) => id),
  );
  const longestFirst = values.toSorted((a, b) => b.length - a.length);
  // Through latin1, which gives every other byte back as it was.
  const removeFrom = (text: string, value: string): string =>
    text.replaceAll(Buffer.from(value).toString('latin1'), REMOVED);
  const clean = (bytes: Buffer): Buffer =>
    Buffer.from(longestFirst.reduce(removeFrom, bytes.toString('latin1')), 'latin1');
  const edits: TreeEdit[] = [];
  for (const { path, mode, id } of written) {
    const [name, content] = [Buffer.from(pathText(path)), blobs.get(id) ?? Buffer.alloc(0)];
    if (clean(name).equals(name) && clean(content).equals(content)) continue;
    const cleanId = await git(dir, ['hash-object', '-w', '--stdin'], { input: clean(content) });
    edits.push({ path, remove: true }, { path: gitPath(clean(name).toString()), mode, id: cleanId });
  }
  return { ...change, after: await editTree(dir, change.after, edits) };
}
