import type { Anchor, Pull, Repository } from '../state.ts';
import type { BareRepository } from './bare-repository.ts';

export interface ChangedFile {
  path: string;
  formerPath?: string;
  /** Git's letter. */
  status: string;
  blob: string;
  /** Each starts with its `@@` line. A binary file has none. */
  hunks: string[];
}

interface Span {
  first: number;
  count: number;
}

function spanOf(hunk: string, side: Anchor['side']): Span {
  const [, first, count = 1] =
    (side === 'LEFT' ? /^@@ -(\d+)(?:,(\d+))?/ : / \+(\d+)(?:,(\d+))? @@/).exec(hunk) ?? [];
  return { first: Number(first), count: Number(count) };
}

/** `range` is between two ids. */
async function changes(git: BareRepository, range: string, context: number): Promise<ChangedFile[]> {
  const flags = ['-M', '--raw', '-z', '--no-abbrev', `-U${context}`];
  const output = await git.cached(['diff', ...flags, range, '--'], { mayFail: true });
  const [, raw = '', patch = ''] = /^(.*?\0)\0(.*)$/s.exec(output) ?? [];
  const sections = patch.split(/(?:^|\n)diff --git /).slice(1);
  const entries = raw.matchAll(/:\d+ \d+ (\w+) (\w+) (?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0/g);
  return [...entries].map(([, before = '', after = '', formerPath, status = 'R', path = '']) => {
    // Git prints a change of type as a deletion and an addition.
    const hunks = sections
      .splice(0, status === 'T' ? 2 : 1)
      .flatMap((text) => text.split(/\n(?=@@ )/).slice(1));
    return { path, formerPath, status, blob: status === 'D' ? before : after, hunks };
  });
}

/** What the "Files changed" tab shows, as of a commit. */
export async function diffOf(
  { git }: Repository,
  pull: Pull,
  commit: string = pull.headSha,
): Promise<ChangedFile[]> {
  const base = git.refs().get(`refs/heads/${pull.baseBranch}`);
  return base ? changes(git, `${base}...${commit}`, 3) : [];
}

/** Places a comment in the diff, or says in GitHub's words why it cannot be placed. */
export function anchorIn(
  diff: ChangedFile[],
  commitSha: string,
  { path, side, line, startLine }: Pick<Anchor, 'path' | 'side' | 'line' | 'startLine'>,
): Anchor | string {
  const file = diff.find((each) => each.path === path);
  if (!file) return 'Path could not be resolved';
  const hunkWith = (wanted: number): string | undefined =>
    file.hunks.find((hunk) => {
      const { first, count } = spanOf(hunk, side);
      return wanted >= first && wanted < first + count;
    });
  const hunk = hunkWith(line);
  if (!hunk) return 'Line could not be resolved';
  if (startLine !== undefined) {
    if (startLine >= line) return 'Pull request review thread start line must precede the end line.';
    if (hunkWith(startLine) !== hunk)
      return 'Pull request review thread start line must be part of the same hunk as the line.';
  }
  const rows = hunk.split('\n');
  const onSide = rows.flatMap((row, index) =>
    (side === 'LEFT' ? /^[ -]/ : /^[ +]/).test(row) ? [index] : [],
  );
  const last = onSide[line - spanOf(hunk, side).first] ?? 0;
  return { commitSha, path, side, line, startLine, diffHunk: rows.slice(0, last + 1).join('\n') };
}

/** Where the commented lines are in the head. Undefined once they have changed: the comment is outdated. */
export async function currentLines(
  { git }: Repository,
  { headSha }: Pull,
  { commitSha, path, side, line, startLine }: Anchor,
): Promise<{ line: number; startLine?: number } | undefined> {
  if (commitSha === headSha || side === 'LEFT') return { line, startLine };
  const since = await changes(git, `${commitSha}..${headSha}`, 0);
  if (since.some(({ formerPath }) => formerPath === path)) return undefined;
  let shift = 0;
  for (const hunk of since.find((file) => file.path === path)?.hunks ?? []) {
    const { first, count } = spanOf(hunk, 'LEFT');
    // A hunk that removes nothing names the line that it follows.
    const [begins, ends] = count === 0 ? [first + 1, first] : [first, first + count - 1];
    if (begins > line) break;
    if (ends >= (startLine ?? line)) return undefined;
    shift += spanOf(hunk, 'RIGHT').count - count;
  }
  return { line: line + shift, startLine: startLine && startLine + shift };
}
