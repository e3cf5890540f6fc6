export interface DiffLine {
  kind: 'added' | 'removed' | 'context' | 'note';
  text: string;
  before?: number;
  after?: number;
}

export interface FileDiff {
  name: string;
  lines: DiffLine[];
  added: number;
  removed: number;
}

const FILE = 'diff --git ';
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** Outside a hunk these only repeat the file's name, or give its hashes. */
const REDUNDANT = /^(index [0-9a-f]|--- |\+\+\+ )/;

/**
 * Sorts the lines of git's diff by file. Someone approves what this shows, so unlike a patch parser
 * it keeps each line that it does not know: a change of mode, a binary file, a cut.
 */
export function parseDiff(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  let next: { before: number; after: number } | undefined;
  for (const text of diff.replace(/\n$/, '').split('\n')) {
    let file = files.at(-1);
    if (!file || text.startsWith(FILE)) {
      file = { name: nameIn(text), lines: [], added: 0, removed: 0 };
      files.push(file);
      next = undefined;
      if (text.startsWith(FILE)) continue;
    }
    const hunk = HUNK.exec(text);
    if (hunk) next = { before: Number(hunk[1]), after: Number(hunk[2]) };
    if (next && text.startsWith('+')) {
      file.added += 1;
      file.lines.push({ kind: 'added', text, after: next.after++ });
    } else if (next && text.startsWith('-')) {
      file.removed += 1;
      file.lines.push({ kind: 'removed', text, before: next.before++ });
    } else if (next && text.startsWith(' ')) {
      file.lines.push({ kind: 'context', text, before: next.before++, after: next.after++ });
    } else if (next || !REDUNDANT.test(text)) {
      file.lines.push({ kind: 'note', text });
    }
  }
  return files;
}

/** Both names of a rename, or of a path that git had to quote. */
function nameIn(header: string): string {
  if (!header.startsWith(FILE)) return 'Patch';
  const names = header.slice(FILE.length);
  return /^a\/(.*) b\/\1$/s.exec(names)?.[1] ?? names;
}
