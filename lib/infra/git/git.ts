import { execa } from 'execa';
import type { LRUCache } from 'lru-cache';

/** A local repository that only Lathe has written to. */
export interface GitDir {
  path: string;
  /** Where to find git, in the form of PATH. */
  searchPath: string;
  /** Answers that cannot change, by command line. */
  known?: LRUCache<string, Buffer>;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
}

export class GitError extends Error {
  override name = 'GitError';
  readonly exitCode?: number;
  readonly stdout: Buffer;

  constructor(message: string, exitCode: number | undefined, stdout: Buffer) {
    super(message);
    this.exitCode = exitCode;
    this.stdout = stdout;
  }
}

const BY_ID = /^[0-9a-f]{40}(\^\{tree\})?$/;
const DEADLINE_MS = 10 * 60_000;
const MAX_OUTPUT_BYTES = 500 * 1024 * 1024;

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
  const result = await execa('git', args, {
    env: { ...gitEnvironment(dir), ...options.env },
    extendEnv: false,
    // Out of reach of the terminal's Ctrl-C, since this may be saving an agent's work.
    detached: true,
    input: options.input ?? '',
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout: DEADLINE_MS,
    reject: false,
  });
  const stdout = Buffer.from(result.stdout ?? []);
  if (!result.failed) return stdout;
  const cause =
    Buffer.from(result.stderr ?? [])
      .toString()
      .trim() || result.shortMessage;
  throw new GitError(`git ${args[0]} failed: ${cause}`, result.exitCode, stdout);
}

export async function git(dir: GitDir, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(dir, args, options)).toString().trimEnd();
}

/** For a question about objects alone. A run asks the same ones again and again, and each costs a process. */
export async function gitFact(dir: GitDir, command: string[], objects: string[]): Promise<Buffer> {
  const args = [...command, ...objects];
  const known = objects.every((name) => BY_ID.test(name)) ? dir.known : undefined;
  const answer = known?.get(args.join(' ')) ?? (await gitBytes(dir, args));
  known?.set(args.join(' '), answer);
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
