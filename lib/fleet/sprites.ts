import { join } from 'node:path';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { Workspace } from '../workspace/workspace.ts';

interface Sprite {
  workspace: Workspace;
  /** `warm` has, or is getting, the checkout of `subject`. */
  status: 'cold' | 'warm' | 'running';
  subject?: string;
  oneAtATime: LimitFunction;
}

/** A worker's agent slots. */
export class Sprites {
  /** Least recently chosen first. */
  readonly #sprites: Sprite[];

  constructor(folder: string, count: number, sandbox: Sandbox) {
    this.#sprites = Array.from({ length: count }, (_, index) => ({
      workspace: new Workspace(join(folder, `sprite-${index + 1}`), sandbox),
      status: 'cold',
      oneAtATime: pLimit(1),
    }));
  }

  /** Readies a workspace for a run that may follow. Does nothing while every Sprite is running. */
  async warm(subject: string, fill: (workspace: Workspace) => Promise<void>): Promise<void> {
    const sprite = this.#choose(subject, 'warm');
    await sprite?.oneAtATime(() => fill(sprite.workspace));
  }

  /** Lends a workspace for one run, and empties it afterwards. */
  async run<T>(subject: string, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const sprite = this.#choose(subject, 'running');
    if (!sprite) throw new Error('This worker took more runs than it has Sprites');
    try {
      return await sprite.oneAtATime(() => work(sprite.workspace));
    } finally {
      await sprite.workspace
        .clear()
        .finally(() => Object.assign(sprite, { status: 'cold', subject: undefined }));
    }
  }

  #choose(subject: string, status: Sprite['status']): Sprite | undefined {
    const free = this.#sprites.filter((sprite) => sprite.status !== 'running');
    const chosen =
      free.find((sprite) => sprite.subject === subject) ??
      free.find((sprite) => sprite.status === 'cold') ??
      free[0];
    if (!chosen) return undefined;
    this.#sprites.push(...this.#sprites.splice(this.#sprites.indexOf(chosen), 1));
    return Object.assign(chosen, { status, subject });
  }
}
