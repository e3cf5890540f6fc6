import { lstat, mkdir } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { Mirror } from '../../infra/git/mirror.ts';
import { importPack, treeOf } from '../../infra/git/objects.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { fieldsOf, type GitPath } from '../../infra/git/paths.ts';
import { listTree, type TreeEntry } from '../../infra/git/trees.ts';
import type { Box, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { sparingFilesOf } from './build-artifacts.ts';
import { groupIgnored, type IgnoredGroup, worthKeeping, worthMeasuring } from './ignored.ts';
import { nameOf } from './moves.ts';
import { writePrivateGitDir } from './private-git-dir.ts';
import { LIST_SCRIPT, PACK_SCRIPT } from './snapshot-scripts.ts';
import { withoutInstalled } from './tool-files.ts';

const MB = 1024 * 1024;
/** GitHub takes no larger file. The total is more than a patch may have, since it counts what a merge brought. */
const TAKEN = { file: 100 * MB, total: 300 * MB };
/** Of the ignored files that may be deleted ones, going by name, and by extension alone. */
const COMPARED = { files: 1000, bytesByName: 100 * MB, bytesByExtension: 5 * MB };
const MAX_OUTPUT_BYTES = 500 * MB;
const DEADLINE_MS = 10 * 60_000;

export interface SnapshotRequest {
  /** The used workspace, with a new home. */
  box: Box;
  mirror: Mirror;
  startCommit: string;
  base?: string;
  submodules: string[];
  /** Gitignore patterns of untracked files to leave out. */
  leftovers: string[];
}

export interface Snapshot {
  /** The files that git would commit. Those in `tooLarge` are as they were at the start. */
  tree: string;
  tooLarge: GitPath[];
  /** The newest commit of the base in the agent's history, going by the agent's own git directory. */
  reachedBase?: string;
  /** The conflicts that the agent has not told git to be resolved. */
  unmerged: GitPath[];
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
export async function takeSnapshot(sandbox: Sandbox, request: SnapshotRequest): Promise<Snapshot> {
  const { box, mirror, startCommit, base = '', submodules } = request;
  const leftovers = await sparingFilesOf(mirror, startCommit, request.leftovers);
  const run = await openGit(sandbox, request, leftovers);
  const listed = tagged(await run(LIST_SCRIPT, [base, ...submodules]));
  const [reachedBase] = listed('B').filter((sha) => /^[0-9a-f]{40}$/.test(sha));
  const staged = new Set(listed('S'));
  const paths = withoutInstalled(listed('I'), listed('M')).filter((path) => !staged.has(path));
  const groups = groupIgnored(paths, listed('F'));

  const written = await sizesIn(box.workspace, [...listed('W'), ...staged]);
  const tooLarge = largestOf(written, TAKEN.total);
  const kept = new Set(worthKeeping(groups, await sizesIn(box.workspace, worthMeasuring(groups))));
  const wanted = new Set([...kept, ...(await perhapsMoved(box.workspace, paths, listed('D')))]);
  const orders = [
    ...[...staged].filter((path) => written.has(path) && !tooLarge.has(path)).map((path) => `S${path}`),
    ...['A.', ...Array.from(tooLarge, (path) => `A:(exclude,literal)${path}`)],
    ...Array.from(wanted, (path) => `I${path}`),
  ];
  const input = Buffer.from(orders.map((order) => `${order}\0`).join(''), 'latin1');
  const output = await run(PACK_SCRIPT, reachedBase ? [reachedBase] : [], input);
  const [, commit, ignored] = /^([0-9a-f]{40}) ([0-9a-f]{40})\n/.exec(output.toString('latin1', 0, 82)) ?? [];
  if (!commit || !ignored) throw new Error("Git could not read the agent's files: it named no commit");
  await importPack(mirror, output.subarray(82), { strict: true });
  const taken = wanted.size > 0 ? await listTree(mirror, ignored) : [];
  return {
    tree: await treeOf(mirror, commit),
    tooLarge: [...tooLarge],
    reachedBase,
    unmerged: listed('U'),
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
  { box, startCommit }: SnapshotRequest,
  excluded: string[],
): Promise<RunScript> {
  await sandbox.remove(box.home);
  await mkdir(box.home);
  const { objects } = sandbox.locate(box);
  await writePrivateGitDir(join(box.home, 'git'), {
    branch: 'snapshot',
    commit: startCommit,
    objects,
    excluded,
  });
  await sandbox.handOver(box.home);
  return async (script, args, stdin) => {
    const { ending, stdout, stderr } = await sandbox.run({
      box,
      argv: ['sh', '-c', script, 'snapshot', ...args],
      env: { GIT_CONFIG_NOSYSTEM: '1', LC_ALL: 'C' },
      stdin,
      timeoutMs: DEADLINE_MS,
      maxOutputBytes: MAX_OUTPUT_BYTES,
    });
    if (ending.kind === 'exited' && ending.code === 0) return stdout;
    const cause = ending.kind === 'limit-hit' ? `it reached the ${ending.limit} limit` : stderr.trim();
    throw new Error(`Git could not read the agent's files: ${cause}`);
  };
}

async function perhapsMoved(folder: string, ignored: GitPath[], deleted: GitPath[]): Promise<GitPath[]> {
  async function alikeIn(trait: (path: GitPath) => string, room: number): Promise<GitPath[]> {
    const traits = new Set(deleted.map(trait));
    const alike = ignored.filter((path) => traits.has(trait(path))).slice(0, COMPARED.files);
    const sizes = await sizesIn(folder, alike);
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

/** Of those that are files or links. Nothing is opened. */
async function sizesIn(folder: string, paths: GitPath[]): Promise<Map<GitPath, number>> {
  const sizes = new Map<GitPath, number>();
  for (const path of paths) {
    const place = Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(path, 'latin1')]);
    const found = await lstat(place).catch(() => undefined);
    if (found?.isFile() || found?.isSymbolicLink()) sizes.set(path, found.size);
  }
  return sizes;
}

function largestOf(sizes: Map<GitPath, number>, room: number): Set<GitPath> {
  const bytesOf = (path: GitPath): number => {
    const size = sizes.get(path) ?? 0;
    return size > TAKEN.file ? room + 1 : size;
  };
  return overflow([...sizes.keys()], bytesOf, room);
}
