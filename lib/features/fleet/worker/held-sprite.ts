import pLimit, { type LimitFunction } from 'p-limit';
import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';
import type { PreparedCheckout } from '../../../task/pipeline/prepare/prepared.ts';
import type { Checkout } from '../../../task/workspace/snapshot.ts';
import { Workspace } from '../../../task/workspace/workspace.ts';
import { isFolder } from '../../../util/files.ts';
import type { Shell } from '../exec/exec.ts';
import type { Holding } from '../records/worker-records.ts';

/** A Sprite that is not cold, with what it has on its worker. */
export class HeldSprite {
  readonly name: string;
  /** Of the record that it was opened for. */
  startedAt?: string;
  readonly workspace: Workspace;
  activity: Holding['activity'];
  runId?: string;
  repository?: { id: number; name: string; mirrorPath: string };
  /** The thread whose checkout lies ready and untouched. */
  subject?: string;
  /** What that checkout was made from. */
  preparedCheckout?: PreparedCheckout;
  /** The shell for commands, and the tag `repo` that it was made for. No task is ever given it. */
  woken?: { shell: Shell; tag: string | undefined };
  /** A command has run in that shell. */
  isReserved = false;
  isKept = false;
  /** It has been cold until now, and its first wake is not over. */
  isFresh = false;
  /** In milliseconds, as is `nextLookAt`. */
  usedAt = 0;
  nextLookAt = 0;
  failedLooks = 0;
  readonly #oneAtATime: LimitFunction = pLimit(1);

  constructor(name: string, sandbox: Sandbox) {
    this.name = name;
    this.workspace = new Workspace(sandbox);
  }

  get holding(): Holding {
    const { activity, subject, runId, repository } = this;
    const isWaking = activity === 'wake' && this.isFresh;
    const status = activity === 'task' || activity === 'exec' ? 'running' : isWaking ? 'cold' : 'warm';
    return {
      status,
      activity,
      subject,
      runId,
      isReserved: this.isReserved || undefined,
      repository: repository && { id: repository.id, name: repository.name },
    };
  }

  /** True while a checkout is being made or deleted, which is no time to judge the folder. */
  get isChanging(): boolean {
    return this.#oneAtATime.activeCount + this.#oneAtATime.pendingCount > 0;
  }

  checkOut(checkout: Checkout): Promise<void> {
    return this.#oneAtATime(() => this.workspace.checkOut(checkout));
  }

  /** Resolves once a checkout that was begun is there, or has failed. */
  settle(): Promise<void> {
    return this.#oneAtATime(() => undefined);
  }

  /** Leaves nothing in it but, if that is there and whole, the subject's own untouched checkout. */
  async readyFor(subject: string): Promise<void> {
    await this.settle();
    if (this.subject !== subject || !(await this.isIntact())) await this.empty();
  }

  empty(): Promise<void> {
    this.subject = undefined;
    this.preparedCheckout = undefined;
    this.woken = undefined;
    this.isReserved = false;
    return this.#oneAtATime(() => this.workspace.clear());
  }

  /** Whether it holds something, and all of that is still on the disk. Somebody's files outlast the mirror. */
  async isIntact(): Promise<boolean> {
    const found = await Promise.all([
      ...(this.repository && !this.isReserved ? [isFolder(this.repository.mirrorPath)] : []),
      ...(this.subject || this.woken ? [this.workspace.sandbox.exists()] : []),
    ]);
    return found.length > 0 && found.every(Boolean);
  }
}
