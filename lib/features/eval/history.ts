import { type GitDir, git, gitOrNo } from '../../infra/git/git.ts';
import { type MergedChange, numbersIn } from './harvest.ts';

const MERGE_LINE = /^Merge pull request #(\d+) from \S+\s*/;
const SQUASH_MARK = / \(#(\d+)\)$/m;
const TRAILERS = /^(Co-authored-by|Signed-off-by|Reviewed-by|Lathe-\w+):.*$/gim;

/** A branch's newest merges and plain commits, each with its message for the request. */
export async function mergedChanges(dir: GitDir, tip: string, limit: number): Promise<MergedChange[]> {
  const flags = ['-z', '--first-parent', `--max-count=${limit}`, '--format=%H %P%n%B'];
  const log = await git(dir, ['log', ...flags, tip]);
  const changes: MergedChange[] = [];
  for (const entry of log.split('\0').filter(Boolean)) {
    const [facts = '', ...lines] = entry.split('\n');
    const [commit = '', parent, merged] = facts.split(' ');
    const before = parent && merged ? await gitOrNo(dir, ['merge-base', parent, merged]) : parent;
    if (!before) continue;
    const message = lines.join('\n');
    const number = Number((MERGE_LINE.exec(message) ?? SQUASH_MARK.exec(lines[0] ?? ''))?.[1]) || undefined;
    const request: MergedChange['request'] = async () => {
      const own = message.replace(MERGE_LINE, '').replace(SQUASH_MARK, '');
      // "Merge branch 'x'" asks for nothing, and the branch's first commit does.
      const words = merged && /^(Merge |$)/.test(own) ? await firstMessage(dir, `${before}..${merged}`) : own;
      const [title = '', ...rest] = words.replace(TRAILERS, '').trim().split('\n');
      return { title: title || commit, text: rest.join('\n').trim(), numbers: numbersIn(message + words) };
    };
    changes.push({ before, after: merged ?? commit, number, request });
  }
  return changes;
}

async function firstMessage(dir: GitDir, range: string): Promise<string> {
  return (await git(dir, ['log', '-z', '--reverse', '--format=%B', range])).split('\0')[0] ?? '';
}
