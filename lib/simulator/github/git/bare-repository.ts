import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pLimit, { type LimitFunction } from 'p-limit';
import { readRefs } from './ref-files.ts';

const config = Object.entries({
  'receive.hideRefs': 'refs/pull',
  'receive.fsckObjects': 'true',
  'receive.autogc': 'false',
  'uploadpack.allowAnySHA1InWant': 'true',
  'uploadpack.allowFilter': 'true',
  'core.ignoreCase': 'false',
  'core.precomposeUnicode': 'false',
  'core.fsync': 'none',
  'safe.directory': '*',
});

const environment = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_COUNT: String(config.length),
  ...Object.fromEntries(config.map(([key], index) => [`GIT_CONFIG_KEY_${index}`, key])),
  ...Object.fromEntries(config.map(([, value], index) => [`GIT_CONFIG_VALUE_${index}`, value])),
};

interface GitOptions {
  input?: Uint8Array | string;
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Gives whatever was printed, even if git fails. */
  mayFail?: boolean;
}

/** Runs git with none of the host's configuration or environment, but for PATH. */
export async function runGit(args: string[], { input, cwd, mayFail, ...more }: GitOptions): Promise<Buffer> {
  const env = { PATH: process.env.PATH, ...environment, ...more.env };
  const running = promisify(execFile)('git', args, { cwd, env, encoding: 'buffer', maxBuffer: 2 ** 30 });
  // Git may exit before it has read its input. Its exit code tells the rest.
  running.child.stdin?.on('error', () => {}).end(input);
  return (await running.catch((error) => (mayFail ? error : Promise.reject(error)))).stdout;
}

export class BareRepository {
  readonly dir: string;
  /** Runs one piece of work at a time, so that a push and what follows from it are seen together. Not re-entrant. */
  readonly exclusively: LimitFunction = pLimit(1);
  readonly #answers = new Map<string, string>();

  private constructor(dir: string) {
    this.dir = dir;
  }

  static async create(dir: string, defaultBranch: string): Promise<BareRepository> {
    for (const folder of ['objects/pack', 'refs/heads']) await mkdir(join(dir, folder), { recursive: true });
    await writeFile(join(dir, 'HEAD'), `ref: refs/heads/${defaultBranch}\n`);
    await writeFile(join(dir, 'config'), '[core]\n\trepositoryformatversion = 0\n\tbare = true\n');
    return new BareRepository(dir);
  }

  bytes(args: string[], options: GitOptions = {}): Promise<Buffer> {
    return runGit(args, { cwd: this.dir, ...options });
  }

  /** Standard output, without its last newline. */
  async text(args: string[], options: GitOptions = {}): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** As `text`, for a question that depends on no ref. An empty answer is not kept: the object may yet arrive. */
  async cached(args: string[], options: GitOptions = {}): Promise<string> {
    const key = args.join('\0');
    const answer = this.#answers.get(key) || (await this.text(args, options));
    this.#answers.set(key, answer);
    return answer;
  }

  /** For a command that could do anything, such as remove objects. */
  arbitrary(args: string[]): Promise<string> {
    return this.text(args).finally(() => this.#answers.clear());
  }

  /** The id of what a revision names, if it names anything. */
  async resolve(revision: string): Promise<string | undefined> {
    const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', revision];
    const ask = /^[0-9a-f]{40}[:^]/.test(revision) ? 'cached' : 'text';
    return this.refs().get(revision) ?? ((await this[ask](args, { mayFail: true })) || undefined);
  }

  /** The kind of object that has this full id, if any does. */
  async typeOf(id: string): Promise<string | undefined> {
    if (!/^[0-9a-f]{40}$/.test(id)) return undefined;
    return (await this.cached(['cat-file', '-t', id], { mayFail: true })) || undefined;
  }

  /** The id of every ref, by full name. Look outside names up here: `resolve` would read `main~1` as syntax. */
  refs(): Map<string, string> {
    return readRefs(this.dir);
  }
}
