import { writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { CommandResult } from '../../domain/outcome/commands.ts';
import { transferFilter } from '../../domain/policy/transfer-filter.ts';
import {
  collidesWith,
  exactPattern,
  fieldsOf,
  type GitPath,
  gitPath,
  pathText,
} from '../../infra/git/paths.ts';
import type { Place, Sandbox, SandboxCommand } from '../../infra/sandbox/sandbox.ts';
import { DATA_FOLDER } from '../services/wrapper.ts';
import type { CommitSetup } from './commit-setup.ts';
import type { Access } from './credentials.ts';
import { isDownload } from './install-plan.ts';
import { WHEELHOUSE } from './offline.ts';
import { overwriting } from './overwrite.ts';
import { failureOf } from './shell.ts';

const DEADLINE_MS = 10 * 60_000;
const MAX_LIST_BYTES = 256 * 1024 * 1024;
const MAX_ARCHIVE_BYTES = 20 * 1024 ** 3;

const PLACES: Place[] = ['workspace', 'home'];

/** The parts of HOME that a setup without credentials can start from. Neither holds a build of the source. */
const HOME_PARTS = {
  downloads: (path: string): boolean => isDownload(path) || `${path}/`.startsWith(`${WHEELHOUSE}/`),
  installed: (path: string): boolean => /^\.(venvs?|cache)(\/|$)/.test(path) && !isDownload(path),
};
export type HomePart = keyof typeof HOME_PARTS;

/** Which are packed. An agent gets the downloads, since it cannot fetch the private ones again. */
const PARTS_FOR: Record<Access, HomePart[]> = {
  none: [],
  given: ['downloads', 'installed'],
  withheld: ['downloads'],
};

const LIST = String.raw`find . -name .git -prune -o \( -type f -o -type d -o -type l \) -print0`;
const TARGETS = 'find . -name .git -prune -o -type l -exec readlink {} +';
/** Each link's path and its target. It takes a process for each. */
const LINKS = String.raw`find . -name .git -prune -o -type l -exec sh -c 'for link; do printf "%s\0" "$link"; readlink "$link"; printf "\0"; done' sh {} +`;
/** The gzip files that hold one of the lines on stdin. Only a batch that has one is searched file by file. */
const GZIPS = String.raw`
hash gzip && cat >"$TMPDIR/secrets" || exit
trap 'rm "$TMPDIR/secrets"' EXIT
find . -name .git -prune -o -type f \( -name '*.gz' -o -name '*.tgz' \) -exec sh -c '
  holds() { gzip -dc "$@" 2>/dev/null | LC_ALL=C grep -qF -f "$TMPDIR/secrets"; }
  holds "$@" || exit 0
  for file; do ! holds "$file" || printf "%s\0" "$file"; done' sh {} +`;
const PACK = 'tar -c -f - --null --no-recursion -T -';

/** Leaves alone all that is there. GNU tar would write through a link, so it is told to pass over those. */
const UNPACK = `
tar --version | grep -q GNU || exec tar -x -k -f "$1"
find . -name .git -prune -o ! -type d -print >"$TMPDIR/present" &&
  tar -x --skip-old-files --anchored --no-wildcards -X "$TMPDIR/present" -f "$1"
`;

/** Where archives are packed or unpacked. On the host, an archive is only ever bytes. */
export interface Target {
  sandbox: Sandbox;
  signal: AbortSignal;
}

export class ArchiveFailure extends Error {
  override name = 'ArchiveFailure';
  readonly result: CommandResult;

  constructor(result: CommandResult) {
    super(`\`${result.command}\` ${result.failure}: ${result.output.trim()}`);
    this.result = result;
  }
}

/** Writes what a setup left into `folder`, without the secrets. Gives the places that had any, and gitignore patterns for it. */
export async function pack(
  target: Target,
  commitSetup: CommitSetup,
  folder: string,
  { secrets, credentials }: { secrets: string[]; credentials: Access },
): Promise<{ places: Place[]; leftovers: string[] }> {
  const places: Place[] = [];
  let leftovers: string[] = [];
  for (const place of PLACES) {
    const found = await listWithout(secrets, target, place, credentials === 'given');
    for (const part of place === 'home' ? PARTS_FOR[credentials] : []) {
      await writeArchive(target, place, found.filter(HOME_PARTS[part]), join(folder, `${part}.tar`), secrets);
    }
    const paths = keptPaths(place, found, commitSetup);
    if (paths.length === 0) continue;
    await writeArchive(target, place, paths, join(folder, `${place}.tar`), secrets);
    places.push(place);
    if (place === 'workspace') leftovers = patternsOf(paths);
  }
  return { places, leftovers };
}

export async function unpack(target: Target, folder: string, names: (Place | HomePart)[]): Promise<void> {
  for (const name of names) {
    const archive = join(folder, `${name}.tar`);
    const step = {
      name: 'tar -x',
      script: UNPACK,
      args: [target.sandbox.toolPath(archive)],
      tools: [archive],
    };
    await runIn(target, name === 'workspace' ? name : 'home', { ...step, maxOutputBytes: 1024 });
  }
}

/**
 * Without the files whose secret cannot be overwritten, since it is compressed, or is in a name or a link's target,
 * which tar checks. Only a sandbox that had the credentials is told them, to search with.
 */
async function listWithout(
  secrets: string[],
  target: Target,
  place: Place,
  hadCredentials: boolean,
): Promise<GitPath[]> {
  const find = (script: string, stdin?: string): Promise<Buffer> =>
    runIn(target, place, { name: 'find', script, stdin, maxOutputBytes: MAX_LIST_BYTES });
  const needles = secrets.map(gitPath);
  const hasSecret = (text = ''): boolean => needles.some((needle) => text.includes(needle));
  const isInLink = secrets.length > 0 && hasSecret((await find(TARGETS)).toString('latin1'));
  const links = isInLink ? fieldsOf(await find(LINKS)) : [];
  const lines = secrets.filter((secret) => !secret.includes('\n'));
  const unfit = new Set([
    ...links.filter((_, index) => index % 2 === 0 && hasSecret(links[index + 1])),
    ...(hadCredentials && lines.length > 0 ? fieldsOf(await find(GZIPS, lines.join('\n'))) : []),
  ]);
  return fieldsOf(await find(LIST))
    .filter((path) => path !== '.' && !hasSecret(path) && !unfit.has(path))
    .map((path) => path.slice(2) as GitPath);
}

/** Which of the paths that a setup left may go into another sandbox. */
function keptPaths(place: Place, found: GitPath[], { installPlan, tracked }: CommitSetup): GitPath[] {
  const isTracked = collidesWith(place === 'workspace' ? tracked.map(({ path }) => path) : []);
  const isAgentRuntime = transferFilter(`.git\n/.claude.json\n/${DATA_FOLDER}`);
  return found.filter((path) => {
    const text = pathText(path);
    return installPlan.keeps(place, text) && !isTracked(path) && !text.split('/').some(isAgentRuntime);
  });
}

/** Gitignore patterns for just these paths and what lies below them. */
function patternsOf(paths: GitPath[]): string[] {
  const all = new Set<string>(paths);
  return paths.filter((path) => !all.has(posix.dirname(path))).map(exactPattern);
}

async function writeArchive(
  target: Target,
  place: Place,
  paths: GitPath[],
  archive: string,
  secrets: string[],
): Promise<void> {
  const file = await open(archive, 'wx');
  // Written at once, so that tar cannot outrun the disk and fill the memory.
  const writer = overwriting(secrets, (bytes) => writeFileSync(file.fd, bytes));
  try {
    // The sandbox's user reads it, whatever the operator's umask.
    await file.chmod(0o444);
    await runIn(target, place, {
      name: 'tar -c',
      script: PACK,
      stdin: Buffer.from(paths.map((path) => `./${path}\0`).join(''), 'latin1'),
      maxOutputBytes: MAX_ARCHIVE_BYTES,
      onBytes: writer.write,
    });
    writer.end();
    await file.datasync();
  } finally {
    await file.close();
  }
}

type Step = Pick<SandboxCommand, 'stdin' | 'tools' | 'maxOutputBytes' | 'onBytes'> & {
  name: string;
  script: string;
  args?: string[];
};

/** With the sandbox's own PATH, so that nothing that was installed plays a part. */
async function runIn(
  { sandbox, signal }: Target,
  place: Place,
  { name, script, args = [], ...options }: Step,
): Promise<Buffer> {
  const startedAt = Date.now();
  const { ending, stdout, stderr } = await sandbox.run({
    ...options,
    argv: ['/bin/sh', '-c', `cd "$1" && shift || exit\n${script}`, 'sh', sandbox.paths[place], ...args],
    signal,
    timeoutMs: DEADLINE_MS,
  });
  signal.throwIfAborted();
  const failure = failureOf(ending);
  if (failure)
    throw new ArchiveFailure({ command: name, failure, output: stderr, ms: Date.now() - startedAt });
  return stdout;
}
