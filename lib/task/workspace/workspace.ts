import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isWithin } from '../../infra/sandbox/bwrap/layout.ts';
import type { Box, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { hideLeftovers, sparingFilesOf } from './build-artifacts.ts';
import { type Contents, fillBox } from './fill-box.ts';
import { openToPeople } from './open-to-people.ts';
import { placeFile } from './place-file.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';

/** What a workspace holds before an agent has touched it. */
export interface Checkout extends Contents {
  submodules: string[];
}

/** A folder in which one agent at a time works. Once an agent has had it, the host runs nothing in it. */
export class Workspace {
  readonly #folder: string;
  readonly #files: string;
  readonly #sandbox: Sandbox;
  #untouched?: Checkout;
  #filledWith?: Checkout;

  /** `files` is where the checkout goes, if not beside the box's other folders. */
  constructor(folder: string, sandbox: Sandbox, files: string = join(folder, 'workspace')) {
    this.#folder = folder;
    this.#files = files;
    this.#sandbox = sandbox;
  }

  /** Those of a box that exists. */
  get folders(): string[] {
    return [this.#files, join(this.#folder, 'home')];
  }

  /** Runs no code of the repository's, and does nothing if that checkout is already there. */
  async checkOut(checkout: Checkout): Promise<void> {
    const held = this.#untouched;
    const filesOf = ({ branch, commit, base, withUntracked, unmerged }: Checkout): unknown => [
      branch,
      commit,
      base,
      withUntracked,
      unmerged,
    ];
    if (held?.mirror === checkout.mirror && isDeepStrictEqual(filesOf(held), filesOf(checkout))) return;
    await this.clear();
    await fillBox(this.#sandbox, this.boxFor(checkout), checkout);
    this.#untouched = checkout;
    this.#filledWith = checkout;
  }

  /** The box that `lend` will give. */
  boxFor(checkout: Checkout): Box {
    return this.#box(checkout, 'home');
  }

  /** Where the agent will see its files. */
  pathInSandbox(checkout: Checkout): string {
    return this.#sandbox.locate(this.boxFor(checkout)).workspace;
  }

  /** Gives the checkout to an agent, with the task's own files in `.lathe/`. `leftovers` are as for `snapshot`. */
  async lend(
    checkout: Checkout,
    taskFiles: Record<string, string | Buffer>,
    leftovers: string[] = [],
  ): Promise<Box> {
    await this.checkOut(checkout);
    this.#untouched = undefined;
    const box = this.boxFor(checkout);
    for (const [name, content] of Object.entries(taskFiles)) {
      await placeFile(box.workspace, join('.lathe', name), content);
    }
    await hideLeftovers(box, await sparingFilesOf(checkout.mirror, checkout.commit, leftovers));
    return box;
  }

  /** A box with no repository in it. */
  async lendEmpty(): Promise<Box> {
    await this.clear();
    const within = (name: string): string => join(this.#folder, name);
    const box = { workspace: this.#files, home: within('home'), objects: within('objects') };
    for (const folder of Object.values(box)) await mkdir(folder, { recursive: true });
    return box;
  }

  /** The files as the agent left them. `leftovers` are gitignore patterns of what setup and tests leave behind. */
  snapshot(checkout: Checkout, leftovers: string[] = []): Promise<Snapshot> {
    const { mirror, commit: startCommit, base, submodules } = checkout;
    return takeSnapshot(this.#sandbox, {
      box: this.#box(checkout, 'snapshot'),
      mirror,
      startCommit,
      base: base?.sha,
      submodules,
      leftovers,
    });
  }

  async clear(): Promise<void> {
    this.#untouched = undefined;
    this.#filledWith = undefined;
    await this.#sandbox.remove(this.#folder);
    if (!isWithin(this.#files, this.#folder)) await this.#sandbox.remove(this.#files);
  }

  /** Leaves the files for a person to look at, and deletes the rest. */
  async leave(): Promise<void> {
    if (this.#filledWith) await openToPeople(this.#files, this.#filledWith);
    await this.#sandbox.remove(this.#folder);
  }

  #box({ mirror }: Checkout, home: string): Box {
    return {
      workspace: this.#files,
      home: join(this.#folder, home),
      objects: mirror.objects,
    };
  }
}
