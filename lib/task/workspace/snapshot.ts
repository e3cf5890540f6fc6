import { extname } from 'node:path';
import { pointersOnly } from '../../infra/content/lfs-filter.ts';
import { importPack, treeOf } from '../../infra/git/objects.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { fieldsOf, type GitPath } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import type { Sandbox, Seed } from '../../infra/sandbox/sandbox.ts';
import type { SubmoduleEdits } from '../content/submodule-edits.ts';
import { matchingNoFileOf } from './build-artifacts.ts';
import { groupIgnored, type IgnoredGroup, worthKeeping, worthMeasuring } from './ignored.ts';
import { nameOf } from './moves.ts';
import { LFS_SCRIPT, LIST_SCRIPT, PACK_SCRIPT } from './snapshot-scripts.ts';
import { withoutInstalled } from './tool-files.ts';

const MB = 1024 * 1024;
/** GitHub takes no larger file. The total is more than a patch may have, since it counts what a merge brought. */
const TAKEN = { file: 100 * MB, total: 300 * MB };
/** Of the ignored files that may be deleted ones, going by name, and by extension alone. */
const COMPARED = { files: 1000, bytesByName: 100 * MB, bytesByExtension: 5 * MB };
const MAX_OUTPUT_BYTES = 500 * MB;
const DEADLINE_MS = 10 * 60_000;

/** What a workspace holds before an agent has touched it. */
export interface Checkout extends Seed {
  submodules: string[];
}

export interface Snapshot {
  /** The files that git would commit. Those in `tooLarge` are as they were at the start. */
  tree: string;
  tooLarge: GitPath[];
  /** The newest commit of the base in the agent's history, going by the agent's own git directory. */
  reachedBase?: string;
  /** The same of the default branch, if that is another. */
  reachedTrunk?: string;
  /** The conflicts that the agent has not told git to be resolved. */
  unmerged: GitPath[];
  /** Submodules that the agent has removed, and whose folders may still be there. The tree has those. */
  removedSubmodules: GitPath[];
  inSubmodules?: SubmoduleEdits;
  /** The new files that git ignores, without installed packages. */
  ignored: {
    paths: GitPath[];
    /** Without caches, and what setup made. */
    groups: IgnoredGroup[];
    /** Those that are worth keeping. */
    kept: TreeEntry[];
    /** Those, and the ones that a deleted file may have become. */
    taken: TreeEntry[];
  };
}

type RunScript = (script: string, args: string[], stdin?: Buffer) => Promise<Buffer>;

/**
 * Brings the workspace's files into the mirror. Git runs in the sandbox, with a directory that the agent never
 * saw, and the host takes its output only as data. It lists them first, so that no huge file is read.
 */
export async function takeSnapshot(
  sandbox: Sandbox,
  checkout: Checkout,
  artifacts: string[],
): Promise<Snapshot> {
  const { mirror, base, trunk, history, submodules } = checkout;
  const given = history?.index ?? 'HEAD';
  const tips = [base?.sha ?? '', trunk && trunk.sha !== base?.sha ? trunk.sha : ''];
  const run = await openGit(sandbox, checkout, artifacts);
  const listed = tagged(await run(LIST_SCRIPT, [given, ...tips, ...submodules]));
  const [reachedBase, reachedTrunk] = ['B', 'T'].map((tag) =>
    listed(tag).find((sha) => /^[0-9a-f]{40}$/.test(sha)),
  );
  const staged = new Set(listed('S'));
  const paths = withoutInstalled(listed('I'), listed('M')).filter((path) => !staged.has(path));
  const groups = groupIgnored(paths, listed('F'));

  const written = await sandbox.sizesOf([...listed('W'), ...staged]);
  const tooLarge = await tooLargeAmong(written, run);
  const kept = new Set(worthKeeping(groups, await sandbox.sizesOf(worthMeasuring(groups))));
  const wanted = new Set([...kept, ...(await perhapsMoved(sandbox, paths, listed('D')))]);
  const orders = [
    ...Array.from(written.keys(), (path) => (tooLarge.has(path) ? 'X' : staged.has(path) ? 'S' : 'W') + path),
    ...Array.from(wanted, (path) => `I${path}`),
  ];
  const input = Buffer.from(orders.map((order) => `${order}\0`).join(''), 'latin1');
  const output = await run(
    PACK_SCRIPT,
    [given, ...new Set([reachedBase ?? [], reachedTrunk ?? []].flat())],
    input,
  );
  const [, commit, ignored] = /^([0-9a-f]{40}) ([0-9a-f]{40})\n/.exec(output.toString('latin1', 0, 82)) ?? [];
  if (!commit || !ignored) throw new Error("Git could not read the agent's files: it named no commit");
  await importPack(mirror, output.subarray(82), { strict: true });
  const taken = wanted.size > 0 ? await listTree(mirror, ignored) : [];
  return {
    tree: await treeOf(mirror, commit),
    tooLarge: [...tooLarge],
    reachedBase,
    reachedTrunk,
    unmerged: listed('U'),
    removedSubmodules: listed('R'),
    ignored: {
      paths: [...paths, ...listed('P')],
      groups,
      taken,
      kept: taken.filter(({ path }) => kept.has(path)),
    },
  };
}

async function openGit(
  sandbox: Sandbox,
  { mirror, commit }: Checkout,
  artifacts: string[],
): Promise<RunScript> {
  const excluded = await matchingNoFileOf(mirror, commit, artifacts);
  const clean = await sandbox.withNewHome({ mirror, branch: 'snapshot', commit, excluded });
  return async (script, args, stdin) => {
    const { ending, stdout, stderr } = await clean.run({
      argv: ['sh', '-c', script, 'snapshot', ...args],
      env: { ...pointersOnly(), GIT_CONFIG_NOSYSTEM: '1', LC_ALL: 'C' },
      stdin,
      timeoutMs: DEADLINE_MS,
      maxOutputBytes: MAX_OUTPUT_BYTES,
    });
    if (ending.kind === 'exited' && ending.code === 0) return stdout;
    const cause = ending.kind === 'limit-hit' ? `it reached the ${ending.limit} limit` : stderr.trim();
    throw new Error(`Git could not read the agent's files: ${cause}`);
  };
}

/** Of a Git LFS file, only the pointer is taken here. */
async function tooLargeAmong(sizes: Map<GitPath, number>, run: RunScript): Promise<Set<GitPath>> {
  if (largestOf(sizes, TAKEN.total).size === 0) return new Set();
  const input = Buffer.from(Array.from(sizes.keys(), (path) => `${path}\0`).join(''), 'latin1');
  const inLfs = new Set(tagged(await run(LFS_SCRIPT, [], input))('L'));
  return largestOf(new Map([...sizes].filter(([path]) => !inLfs.has(path))), TAKEN.total);
}

async function perhapsMoved(sandbox: Sandbox, ignored: GitPath[], deleted: GitPath[]): Promise<GitPath[]> {
  async function alikeIn(trait: (path: GitPath) => string, room: number): Promise<GitPath[]> {
    const traits = new Set(deleted.map(trait));
    const alike = ignored.filter((path) => traits.has(trait(path))).slice(0, COMPARED.files);
    const sizes = await sandbox.sizesOf(alike);
    const tooLarge = largestOf(sizes, room);
    return [...sizes.keys()].filter((path) => !tooLarge.has(path));
  }
  return [
    ...(await alikeIn(nameOf, COMPARED.bytesByName)),
    ...(await alikeIn(extname, COMPARED.bytesByExtension)),
  ];
}

function tagged(output: Buffer): (tag: string) => GitPath[] {
  const fields = fieldsOf(output);
  return (tag) => fields.filter((field) => field.startsWith(tag)).map((field) => field.slice(1) as GitPath);
}

function largestOf(sizes: Map<GitPath, number>, room: number): Set<GitPath> {
  const bytesOf = (path: GitPath): number => {
    const size = sizes.get(path) ?? 0;
    return size > TAKEN.file ? room + 1 : size;
  };
  return overflow([...sizes.keys()], bytesOf, room);
}
