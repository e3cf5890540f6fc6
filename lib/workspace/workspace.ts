import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { git } from '../git/git.ts';
import type { Mirror } from '../git/mirror.ts';
import type { Box, Sandbox } from '../sandbox/sandbox.ts';
import { writePrivateGitDir } from './private-git-dir.ts';
import { takeSnapshot } from './snapshot.ts';

/** What a workspace holds before an agent has touched it. */
export interface Checkout {
  mirror: Mirror;
  branch: string;
  commit: string;
  submodules: string[];
}

/** A folder in which one agent at a time works. Once an agent has had it, the host only ever deletes it. */
export class Workspace {
  readonly #folder: string;
  readonly #sandbox: Sandbox;
  #untouched?: Checkout;

  constructor(folder: string, sandbox: Sandbox) {
    this.#folder = folder;
    this.#sandbox = sandbox;
  }

  /** Runs no code of the repository's, and does nothing if that checkout is already there. */
  async checkOut(checkout: Checkout): Promise<void> {
    const { mirror, branch, commit } = checkout;
    const held = this.#untouched;
    if (held?.mirror === mirror && held.branch === branch && held.commit === commit) return;
    await this.clear();
    const box = this.#box(checkout, 'home');
    const gitDir = { path: join(box.workspace, '.git'), searchPath: mirror.searchPath };
    await mkdir(box.home, { recursive: true });
    await writePrivateGitDir(gitDir.path, { branch, commit, objects: box.objects });
    await git(gitDir, ['read-tree', '--reset', '-u', commit], { env: { GIT_WORK_TREE: box.workspace } });
    await writePrivateGitDir(gitDir.path, { branch, commit, objects: this.#sandbox.locate(box).objects });
    this.#untouched = checkout;
  }

  /** Where the agent will see its files. */
  pathInSandbox(checkout: Checkout): string {
    return this.#sandbox.locate(this.#box(checkout, 'home')).workspace;
  }

  /** Gives the checkout to an agent, with the task's own files in `.lathe/`. */
  async lend(checkout: Checkout, taskFiles: Record<string, string | Buffer>): Promise<Box> {
    await this.checkOut(checkout);
    this.#untouched = undefined;
    const box = this.#box(checkout, 'home');
    for (const [name, content] of Object.entries(taskFiles)) {
      const path = join(box.workspace, '.lathe', name);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, content);
    }
    return box;
  }

  /** The tree of the files as the agent left them. */
  snapshot(checkout: Checkout): Promise<string> {
    const { mirror, commit: startCommit, submodules } = checkout;
    return takeSnapshot(this.#sandbox, {
      box: this.#box(checkout, 'snapshot'),
      mirror,
      startCommit,
      submodules,
    });
  }

  async clear(): Promise<void> {
    this.#untouched = undefined;
    await this.#sandbox.remove(this.#folder);
  }

  #box({ mirror }: Checkout, home: string): Box {
    return {
      workspace: join(this.#folder, 'workspace'),
      home: join(this.#folder, home),
      objects: mirror.objects,
    };
  }
}
