import type { GitDir } from '../../infra/git/git.ts';
import { importPack } from '../../infra/git/objects.ts';
import type { GitPath } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import type { Sandbox, SandboxCommand } from '../../infra/sandbox/sandbox.ts';

const DEADLINE_MS = 10 * 60_000;
const MAX_OUTPUT_BYTES = 500 * 1024 * 1024;

/** With a home of its own, so that git reads no settings that an agent wrote. */
const PRELUDE = `set -e
HOME=$(mktemp -d "$TMPDIR/XXXXXX"); trap 'rm -rf "$HOME"' EXIT
new_git_dir() { export GIT_DIR="$HOME/git"; git init --quiet --bare --template=; export GIT_WORK_TREE="$PWD"; }
`;

/** Prints a tree of the files whose paths it reads, and then a pack. */
const TAKE = `new_git_dir
mkdir "$GIT_DIR/info"; echo '* -text !eol -ident -working-tree-encoding -filter' > "$GIT_DIR/info/attributes"
git update-index -z --add --stdin
git write-tree | tee "$HOME/tree"
git pack-objects --quiet --revs --stdout < "$HOME/tree"
`;

interface Script extends Pick<SandboxCommand, 'env' | 'stdin' | 'tools' | 'signal'> {
  script: string;
  args?: string[];
}

/** `purpose` ends the sentence "Git could not …". */
export async function runScript(
  sandbox: Sandbox,
  purpose: string,
  { script, args = [], ...options }: Script,
): Promise<Buffer> {
  const { ending, stdout, stderr } = await sandbox.run({
    ...options,
    argv: ['sh', '-c', PRELUDE + script, 'sh', ...args],
    env: { ...options.env, GIT_CONFIG_NOSYSTEM: '1', LC_ALL: 'C' },
    timeoutMs: DEADLINE_MS,
    maxOutputBytes: MAX_OUTPUT_BYTES,
  });
  options.signal?.throwIfAborted();
  if (ending.kind === 'exited' && ending.code === 0) return stdout;
  const cause = ending.kind === 'limit-hit' ? `it reached the ${ending.limit} limit` : stderr.trim();
  throw new Error(`Git could not ${purpose}: ${cause}`);
}

/** Brings files of the workspace into the mirror, byte for byte. */
export async function takeFiles(sandbox: Sandbox, mirror: GitDir, paths: GitPath[]): Promise<TreeEntry[]> {
  if (paths.length === 0) return [];
  const output = await runScript(sandbox, "read the agent's files", {
    script: TAKE,
    stdin: nulTerminated(paths),
  });
  const [, tree] = /^([0-9a-f]{40})\n/.exec(output.toString('latin1', 0, 41)) ?? [];
  if (!tree) throw new Error("Git could not read the agent's files: it named no tree");
  await importPack(mirror, output.subarray(41), { strict: true });
  return listTree(mirror, tree);
}

/** For `git update-index -z --index-info`. */
export function indexInfoOf(entries: TreeEntry[]): Buffer {
  return nulTerminated(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
}

/** Of fields that have one character a byte. */
function nulTerminated(fields: string[]): Buffer {
  return Buffer.from(fields.map((field) => `${field}\0`).join(''), 'latin1');
}
