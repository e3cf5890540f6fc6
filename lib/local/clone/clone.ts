import { basename, dirname, join, resolve } from 'node:path';
import { type GitDir, GitError } from '../../infra/git/git.ts';
import { type Author, INTERNAL_AUTHOR } from '../../infra/git/objects.ts';
import { type UserGit, userGit, userGitOrNo } from '../../infra/git/user-git.ts';
import type { Environment } from '../../util/settings/settings.ts';
import { UserError } from '../../util/user-error.ts';

export const CONTROL_FOLDER = 'lathe';
export const WORKSPACES_FOLDER = 'lathe-worktrees';
export const ORIGIN = 'origin';

const OLDEST_GIT = '2.39';
const USUAL_TRUNKS = ['main', 'master', 'trunk', 'develop'];
/** A task's workspace is a repository of its own, and not the one that is meant. */
const INSIDE_WORKSPACE = new RegExp(`/${WORKSPACES_FOLDER}/task-[^/]+(/.*)?$`, 's');

export interface Worktree {
  path: string;
  /** Absent with a detached HEAD. */
  branch?: string;
}

/** The user's own repository, seen from the folder in which the command runs. */
export class Clone implements UserGit {
  readonly cwd: string;
  readonly env: Environment;
  /** Holds `lathe/` and `lathe-worktrees/`. */
  readonly root: string;
  readonly isBare: boolean;
  /** For Lathe's own git, which reads and writes objects, and nothing else. */
  readonly gitDir: GitDir;

  private constructor({ cwd, env }: UserGit, facts: { root: string; gitDir: string; isBare: boolean }) {
    this.cwd = cwd;
    this.env = env;
    this.root = facts.root;
    this.isBare = facts.isBare;
    this.gitDir = { path: facts.gitDir, searchPath: env.PATH ?? '' };
  }

  /** Undefined outside a repository. */
  static async find({ cwd, env }: UserGit): Promise<Clone | undefined> {
    const place = { cwd: cwd.replace(INSIDE_WORKSPACE, ''), env };
    await requireNewGit(place);
    const questions = ['--path-format=absolute', '--git-common-dir', '--git-dir', '--show-object-format'];
    const answer = await userGit(place, ['rev-parse', ...questions, '--show-cdup']).catch(
      (error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        if (error.kind === 'orphaned-worktree')
          throw new UserError(
            'This worktree has lost its repository. If that has moved, run `lathe init` in its root.',
          );
        if (error.kind === 'not-a-repository') return undefined;
        throw error;
      },
    );
    if (answer === undefined) return undefined;
    const [gitDir = '', ownGitDir, format, toTop] = answer.split('\n');
    if (format !== 'sha1')
      throw new UserError(`Lathe works only with SHA-1 repositories, and this is ${format}.`);
    const setting = (name: string): Promise<string | undefined> =>
      userGitOrNo(place, [`--git-dir=${gitDir}`, 'config', name]);
    // A submodule's git directory lies elsewhere, and names its checkout.
    const checkout = await setting('core.worktree');
    const isBare = (await setting('core.bare')) === 'true';
    const top = toTop === undefined ? undefined : resolve(place.cwd, toTop);
    const root = rootOf({ gitDir, top, isMain: ownGitDir === gitDir, checkout, isBare });
    return new Clone(place, { root, gitDir, isBare });
  }

  static async open(place: UserGit): Promise<Clone> {
    const clone = await Clone.find(place);
    if (clone) return clone;
    throw new UserError(
      'This folder is not in a git repository. Go to one, or run `lathe init` in an empty folder to start one.',
    );
  }

  get controlFolder(): string {
    return join(this.root, CONTROL_FOLDER);
  }

  workspaceOf(subject: string): string {
    return join(this.root, WORKSPACES_FOLDER, `task-${subject}`);
  }

  /** For what is not a cache, and belongs to this clone alone. */
  statePath(...names: string[]): string {
    return join(this.gitDir.path, 'lathe', ...names);
  }

  at(folder: string): UserGit {
    return { cwd: folder, env: this.env };
  }

  setting(name: string): Promise<string | undefined> {
    return userGitOrNo(this, ['config', name]);
  }

  commitAt(revision: string): Promise<string | undefined> {
    return userGitOrNo(this, ['rev-parse', '--verify', '--quiet', `${revision}^{commit}`]);
  }

  branchHead(branch: string): Promise<string | undefined> {
    return this.commitAt(`refs/heads/${branch}`);
  }

  async branchesBelow(...folders: string[]): Promise<string[]> {
    const patterns = folders.map((folder) => `refs/heads/${folder}/`);
    const names = await userGit(this, ['for-each-ref', '--format=%(refname:lstrip=2)', ...patterns]);
    return names.split('\n').filter(Boolean);
  }

  /** Undefined with a detached HEAD. */
  async currentBranch(): Promise<string | undefined> {
    return (await userGitOrNo(this, ['symbolic-ref', '--quiet', 'HEAD']))?.replace('refs/heads/', '');
  }

  /** The top of the checkout that the command runs in. A bare repository's root is in none. */
  async checkoutHere(): Promise<string | undefined> {
    const isInside = (await userGit(this, ['rev-parse', '--is-inside-work-tree'])) === 'true';
    return isInside ? userGit(this, ['rev-parse', '--show-toplevel']) : undefined;
  }

  /** Those whose folders are gone are left out. */
  async worktrees(): Promise<Worktree[]> {
    const records = (await userGit(this, ['worktree', 'list', '--porcelain', '-z']))
      .split('\0\0')
      .slice(0, -1);
    return records.flatMap((record, index) => {
      const lines = record.split('\0');
      const field = (name: string): string | undefined =>
        lines.find((line) => line.startsWith(name))?.slice(name.length);
      if (field('prunable') !== undefined || (index === 0 && this.isBare)) return [];
      return {
        path: index === 0 ? this.root : (field('worktree ') ?? ''),
        branch: field('branch refs/heads/'),
      };
    });
  }

  /** As origin has named it, or else by its name, or else the one that the first checkout is on. */
  async defaultBranch(): Promise<{ branch: string; sha: string } | undefined> {
    const tracking = `refs/remotes/${ORIGIN}/`;
    const named = await userGitOrNo(this, ['symbolic-ref', '--quiet', `${tracking}HEAD`]);
    const first = (await this.worktrees()).find(({ path }) => path !== this.controlFolder);
    for (const branch of [named?.slice(tracking.length), ...USUAL_TRUNKS, first?.branch]) {
      const sha = branch && ((await this.branchHead(branch)) ?? (await this.commitAt(tracking + branch)));
      if (branch && sha) return { branch, sha };
    }
    return undefined;
  }

  async isShallow(): Promise<boolean> {
    return (await userGit(this, ['rev-parse', '--is-shallow-repository'])) === 'true';
  }

  /** Without the flag, git would write the index. */
  async hasUncommitted(checkout: string, path = '.'): Promise<boolean> {
    return (
      (await userGit(this.at(checkout), ['--no-optional-locks', 'status', '--porcelain', '--', path])) !== ''
    );
  }

  /** Who the user is to git. */
  async author(): Promise<Author> {
    const ident = await userGit(this, ['var', 'GIT_AUTHOR_IDENT'], {
      config: ['user.useConfigOnly=true'],
    }).catch(() => '');
    const [, name, email] = /^(.+) <(.*)>/.exec(ident) ?? [];
    return name && email ? { name, email } : INTERNAL_AUTHOR;
  }
}

function rootOf(facts: {
  gitDir: string;
  top?: string;
  isMain: boolean;
  checkout?: string;
  isBare: boolean;
}): string {
  const { gitDir, top, isMain, checkout, isBare } = facts;
  if (top && isMain) return top;
  if (checkout) return resolve(gitDir, checkout);
  // After --separate-git-dir, nothing names the main checkout. Lathe's worktrees lie directly in it.
  return dirname(top && !isBare && basename(gitDir) !== '.git' ? top : gitDir);
}

async function requireNewGit(place: UserGit): Promise<void> {
  const [found = ''] = /\d+\.\d+/.exec(await userGit(place, ['version'])) ?? [];
  if (found.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0)
    throw new UserError(`Lathe needs git ${OLDEST_GIT} or later, and this is ${found}. Upgrade it.`);
}
