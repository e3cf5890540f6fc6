import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ignoreMissing } from '../../util/files.ts';
import type { Clone } from '../clone/clone.ts';

/** A gitignore pattern for this one path, from the root. */
export function patternFor(path: string): string {
  return `/${path.replace(/[\\*?[\]]| $/g, '\\$&').replace(/[\r\n]/g, '?')}`;
}

/** Adds those that the file lacks, and changes no byte that it has. */
export async function addPatterns(file: string, patterns: string[]): Promise<void> {
  const text = new TextDecoder().decode(await readFile(file).catch(ignoreMissing));
  const present = text.split(/\r?\n/);
  const missing = patterns.filter((pattern) => !present.includes(pattern));
  if (missing.length === 0) return;
  const lines = [...(present.at(-1) ? [''] : []), ...missing, ''];
  await mkdir(dirname(file), { recursive: true });
  await appendFile(file, lines.join(text.includes('\r\n') ? '\r\n' : '\n'));
}

/** Keeps folders at the root out of `git status`. A bare repository's root is in no checkout. */
export async function excludeFolders(clone: Clone, folders: string[]): Promise<void> {
  const patterns = folders.map((folder) => patternFor(`${folder}/`));
  if (!clone.isBare) await addPatterns(join(clone.gitDir.path, 'info', 'exclude'), patterns);
}
