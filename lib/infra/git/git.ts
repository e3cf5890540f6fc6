import type { LRUCache } from 'lru-cache';
import { sha256 } from '../../util/digest.ts';
import { spawnGit } from './process.ts';

/** A local repository that only Lathe has written to. */
export interface GitDir {
  path: string;
  /** Where to find git, in the form of PATH. */
  searchPath: string;
  /** Answers that cannot change, by command line and input. */
  known?: LRUCache<string, Buffer>;
}

interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

/** Failures that git tells apart only by its wording. The first that matches counts. */
const WORDING = [
  ['missing-ref', /couldn't find remote ref/],
  ['orphaned-worktree', /not a git repository: .*\/worktrees\//],
  ['not-a-repository', /not a git repository/i],
  ['partial-clone', /promisor remote/],
] as const;

type FailureKind = (typeof WORDING)[number][0];

export function failureKind(message: string): FailureKind | undefined {
  return WORDING.find(([, wording]) => wording.test(message))?.[0];
}

export class GitError extends Error {
  override name = 'GitError';
  readonly kind: FailureKind | undefined = failureKind(this.message);
  readonly exitCode?: number;
  readonly stdout: Buffer;

  constructor(message: string, exitCode: number | undefined, stdout: Buffer) {
    super(message);
    this.exitCode = exitCode;
    this.stdout = stdout;
  }
}

const BY_ID = /^[0-9a-f]{40}(\^\{\w+\})?$/;

/** All that git gets, so the operator's own config, hooks and credentials play no part. */
export function gitEnvironment({ path, searchPath }: GitDir): Record<string, string> {
  return {
    PATH: searchPath,
    LC_ALL: 'C',
    GIT_DIR: path,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_LITERAL_PATHSPECS: '1',
  };
}

export async function gitBytes(dir: GitDir, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const env = { ...gitEnvironment(dir), ...options.env };
  // Detached, so that the terminal's Ctrl-C does not reach it: it may be saving an agent's work.
  const settings = { env, detached: true, signal: options.signal };
  const { stdout, failure, exitCode } = await spawnGit(args, options.input ?? '', settings);
  if (!failure) return stdout;
  // The cause may be a lost object, which a remembered answer would name again.
  dir.known?.clear();
  throw new GitError(`git ${args[0]} failed: ${failure}`, exitCode, stdout);
}

export async function git(dir: GitDir, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(dir, args, options)).toString().trimEnd();
}

/** For a command whose answer depends on objects alone. A run repeats many, and each costs a process. */
export async function gitFact(
  dir: GitDir,
  command: string[],
  objects: string[],
  input: string | Buffer = '',
): Promise<Buffer> {
  const args = [...command, ...objects];
  const known = objects.every((name) => BY_ID.test(name)) ? dir.known : undefined;
  const key = [...args, sha256(input)].join(' ');
  const answer = known?.get(key) ?? (await gitBytes(dir, args, { input }));
  known?.set(key, answer);
  return answer;
}

/** For the commands that answer "no" with exit code 1. */
export async function gitOrNo(dir: GitDir, args: string[]): Promise<string | undefined> {
  return git(dir, args).catch(noAsUndefined);
}

export function noAsUndefined(error: unknown): undefined {
  if (error instanceof GitError && error.exitCode === 1) return undefined;
  throw error;
}
