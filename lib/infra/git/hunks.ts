import { hasContent } from './diff.ts';
import { type GitDir, git, gitBytes, gitOrNo } from './git.ts';
import { fieldsOf, type GitPath, gitPath } from './paths.ts';
import { listTree } from './trees.ts';

/** Lines of the head's file, context included. */
interface Hunk {
  start: number;
  end: number;
}

export interface DiffedFile {
  /** Without their line ends. A binary file has none. */
  lines: string[];
  hunks: Hunk[];
}

/** The blob that a changed file is compared with. A new file has none. */
type Origins = Map<GitPath, string | undefined>;

const HUNK_HEADER = /\n@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@/g;
/** How far git looks for a NUL before it takes a file for text. */
const SNIFFED_BYTES = 8000;

/** Those of the paths that are files of the head, with their hunks in a pull request's diff. */
export async function diffedFiles(
  dir: GitDir,
  { baseSha, headSha }: { baseSha: string; headSha: string },
  paths: string[],
): Promise<Map<string, DiffedFile>> {
  const entries = new Map((await listTree(dir, headSha)).map((entry) => [entry.path, entry]));
  const mergeBase = await gitOrNo(dir, ['merge-base', baseSha, headSha]);
  const origins: Origins = mergeBase ? await originsOf(dir, mergeBase, headSha) : new Map();
  const files = new Map<string, DiffedFile>();
  for (const path of new Set(paths)) {
    const entry = entries.get(gitPath(path));
    if (!hasContent(entry)) continue;
    const lines = linesOf(await gitBytes(dir, ['cat-file', 'blob', entry.id]));
    const origin = origins.get(entry.path);
    const allIfNew = origins.has(entry.path) ? [{ start: 1, end: lines.length }] : [];
    files.set(path, { lines, hunks: origin ? await hunksBetween(dir, origin, entry.id) : allIfNew });
  }
  return files;
}

async function originsOf(dir: GitDir, before: string, after: string): Promise<Origins> {
  const raw = await gitBytes(dir, ['diff-tree', '-r', '-z', '--raw', '--find-renames', before, after]);
  const fields = fieldsOf(raw).values();
  const origins: Origins = new Map();
  for (const change of fields) {
    const [, , oldId, , status = ''] = change.split(' ');
    // A rename has its former name before its new one.
    if (status.startsWith('R')) fields.next();
    const path = fields.next().value;
    if (path) origins.set(path, /^[MR]/.test(status) ? oldId : undefined);
  }
  return origins;
}

async function hunksBetween(dir: GitDir, before: string, after: string): Promise<Hunk[]> {
  const patch = await git(dir, ['diff', '--unified=3', before, after]);
  return Array.from(patch.matchAll(HUNK_HEADER), ([, start, count = '1']) => ({
    start: Number(start),
    end: Number(start) + Number(count) - 1,
  }));
}

function linesOf(content: Buffer): string[] {
  if (content.subarray(0, SNIFFED_BYTES).includes(0)) return [];
  const lines = content.toString().split(/\r?\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}
