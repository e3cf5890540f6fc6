import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type GitDir, GitError, gitBytes } from './git.ts';

/** Longer than git's own markers, which the texts may hold. */
const MARKER = 40;
const marker = (sign: string): string => `[${sign}]{${MARKER}}[^\\n]*\\n`;
const CONFLICT = new RegExp(`${marker('<')}(.*?)${marker('|')}(.*?)${marker('=')}(.*?)${marker('>')}`, 'gs');

type Versions = Record<'ours' | 'base' | 'theirs', Buffer>;

/** A three-way merge of texts, in which lines that both sides add at one place are all kept. Undefined for a conflict. */
export async function mergeTexts(dir: GitDir, versions: Versions): Promise<Buffer | undefined> {
  if (Object.values(versions).some((content) => content.includes(0))) return undefined;
  let isClean = true;
  const merged = (await mergeFile(dir, versions))
    .toString('latin1')
    .replace(CONFLICT, (_, ours: string, base: string, theirs: string) => {
      isClean &&= base === '';
      return theirs.includes(ours) ? theirs : ours + theirs;
    });
  return isClean ? Buffer.from(merged, 'latin1') : undefined;
}

async function mergeFile(dir: GitDir, versions: Versions): Promise<Buffer> {
  const folder = await mkdtemp(join(dir.path, 'merge-'));
  try {
    for (const [side, content] of Object.entries(versions)) await writeFile(join(folder, side), content);
    const files = ['ours', 'base', 'theirs'].map((side) => join(folder, side));
    return await gitBytes(dir, ['merge-file', '--stdout', '--diff3', `--marker-size=${MARKER}`, ...files]);
  } catch (error) {
    // Its exit code is the number of conflicts.
    if (error instanceof GitError && (error.exitCode ?? 128) < 128 && error.stdout.length > 0)
      return error.stdout;
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
