interface DiffLine {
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
/** Outside a hunk these only repeat the file's name, or give its hashes. Any other mode marks a link or a program. */
const REDUNDANT = /^(index [0-9a-f.]+( 100644)?$|--- |\+\+\+ )/;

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
  return files.map((file) => ({ ...file, name: renameIn(file) ?? file.name }));
}

/** The most lines of each file that keep the whole within the limit. What a short file leaves goes to the long ones. */
export function linesPerFile(files: FileDiff[], limit: number): number {
  const lengths = files.map(({ lines }) => lines.length).sort((a, b) => a - b);
  let left = limit;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Number.POSITIVE_INFINITY;
}

function renameIn({ lines }: FileDiff): string | undefined {
  const [from, to] = ['rename from ', 'rename to '].map((start) =>
    lines.find(({ text }) => text.startsWith(start))?.text.slice(start.length),
  );
  return from && to && `${from} → ${to}`;
}

/** A path that git had to quote stays quoted. */
function nameIn(header: string): string {
  if (!header.startsWith(FILE)) return 'Patch';
  const names = header.slice(FILE.length);
  return names.replace(/^("?)a\/(.*) \1b\/\2$/s, '$1$2');
}
