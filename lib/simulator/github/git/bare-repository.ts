import { mkdir } from 'node:fs/promises';
import { execa } from 'execa';

const config: [string, string][] = [
  ['receive.hideRefs', 'refs/pull'],
  ['receive.fsckObjects', 'true'],
  ['receive.autogc', 'false'],
  ['uploadpack.allowAnySHA1InWant', 'true'],
  ['uploadpack.allowFilter', 'true'],
  ['core.ignoreCase', 'false'],
  ['core.precomposeUnicode', 'false'],
  ['core.fsync', 'none'],
  ['safe.directory', '*'],
];

export interface GitOptions {
  input?: Uint8Array | string;
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Gives whatever was printed, even if git fails. */
  mayFail?: boolean;
}

/** Runs git with none of the host's configuration or environment, but for PATH. */
export async function runGit(args: string[], { input, env, cwd, mayFail }: GitOptions): Promise<Buffer> {
  const { stdout } = await execa('git', args, {
    cwd,
    input: input ?? '',
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: 2 ** 30,
    reject: !mayFail,
    extendEnv: false,
    env: {
      PATH: process.env.PATH,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_COUNT: String(config.length),
      ...Object.fromEntries(
        config.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
      ...env,
    },
  });
  return Buffer.from(stdout.buffer, stdout.byteOffset, stdout.byteLength);
}

export class BareRepository {
  readonly dir: string;
  #lastTurn: Promise<unknown> = Promise.resolve();

  private constructor(dir: string) {
    this.dir = dir;
  }

  static async create(dir: string, defaultBranch: string): Promise<BareRepository> {
    await mkdir(dir, { recursive: true });
    await runGit(['init', '--bare', '--template=', `--initial-branch=${defaultBranch}`], { cwd: dir });
    return new BareRepository(dir);
  }

  bytes(args: string[], options: GitOptions = {}): Promise<Buffer> {
    return runGit(args, { cwd: this.dir, ...options });
  }

  /** Standard output, without its last newline. */
  async text(args: string[], options: GitOptions = {}): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, '');
  }

  /** The id of what a revision names, if it names anything. */
  async resolve(revision: string): Promise<string | undefined> {
    const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', revision];
    return (await this.text(args, { mayFail: true })) || undefined;
  }

  /** The kind of object that has this full id, if any does. */
  async typeOf(id: string): Promise<string | undefined> {
    if (!/^[0-9a-f]{40}$/.test(id)) return undefined;
    return (await this.text(['cat-file', '-t', id], { mayFail: true })) || undefined;
  }

  async isAncestor(ancestor: string, of: string): Promise<boolean> {
    return (await this.text(['merge-base', ancestor, of], { mayFail: true })) === ancestor;
  }

  /** The id of every ref, by full name. Look outside names up here: `resolve` would read `main~1` as syntax. */
  async refs(): Promise<Map<string, string>> {
    const listing = await this.text(['for-each-ref', '--format=%(objectname)%(refname)']);
    const lines = listing.split('\n').filter(Boolean);
    return new Map(lines.map((line) => [line.slice(40), line.slice(0, 40)]));
  }

  /** Takes turns, so that a push and what follows from it are seen together. Not re-entrant. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#lastTurn.then(work);
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }
}
