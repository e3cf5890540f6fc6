import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../../util/files.ts';
import { type GitDir, git, gitBytes } from './git.ts';
import { INTERNAL_AUTHOR } from './objects.ts';
import type { Transport } from './remote.ts';

/** A repository's tags, as lines of a `packed-refs` file. */
export type Tags = string;

/** Makes a mirror's tags the same as its remote's. Nothing else may write to its refs meanwhile. */
export async function followTags(dir: GitDir, { fetchTags }: Transport): Promise<Tags> {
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

/** The tag that `git describe --tags` would name a commit by, if there is one. */
export async function nearestTag(dir: GitDir, commit: string): Promise<string | undefined> {
  return (await git(dir, ['show', '--no-patch', '--format=%(describe:tags,abbrev=0)', commit])) || undefined;
}

/** An annotated tag, with no ref. The same name and commit give the same id. */
export function writeTag(dir: GitDir, tag: string, commit: string): Promise<string> {
  const { name, email } = INTERNAL_AUTHOR;
  const input = `object ${commit}\ntype commit\ntag ${tag}\ntagger ${name} <${email}> 0 +0000\n\n${tag}\n`;
  return git(dir, ['mktag'], { input });
}
