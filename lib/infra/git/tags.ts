import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../../util/files.ts';
import { type GitDir, git, gitBytes } from './git.ts';
import type { Transport } from './remote.ts';

/** A repository's tags, as lines of a `packed-refs` file. */
export type Tags = string;

/** Makes a mirror's tags the same as its remote's. Nothing else may write to its refs meanwhile. */
export async function followTags(dir: GitDir, { fetchTags }: Transport): Promise<Tags> {
  if (!fetchTags) return '';
  const folder = join(dir.path, 'refs', 'tags');
  const loose = async (): Promise<string[]> =>
    (await readdir(folder, { recursive: true }).catch(ignoreMissing)) ?? [];
  // A git that was killed leaves its locks behind.
  for (const name of await loose()) if (name.endsWith('.lock')) await rm(join(folder, name));
  await fetchTags(dir);
  // Otherwise every later fetch would open a file for each.
  if ((await loose()).length > 0) await git(dir, ['pack-refs']);
  return (await gitBytes(dir, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/tags'])).toString();
}
