import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Run } from '../../../domain/intent/intent.ts';
import type { SandboxProvider } from '../../../infra/sandbox/sandbox.ts';
import { TurnNote, type Unsaved, type UnsavedSandbox } from '../../../task/pipeline/produce/unsaved-note.ts';
import { ignoreMissing, removeFolder } from '../../../util/files.ts';
import { parseJsonObject } from '../../../util/json.ts';

/** In the sandbox's folder, but outside its workspace and home, so no agent can reach it. */
const NOTE = 'unsaved.json';
const KEPT_MS = 7 * 24 * 3_600_000;
/** Longer than any sandbox takes to read. One that is swept meanwhile would seem to have had its files deleted. */
const READING_MS = 3_600_000;
/** Only Linux tells one start of the machine from another, so elsewhere each process counts as one. */
const BOOT = await readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => randomUUID());

/** `leg` is the run's segment. */
const Owner = z.object({ intentId: z.string(), runId: z.string(), leg: z.number() });
type Owner = z.infer<typeof Owner>;

const Label = z.object({ owner: Owner, at: z.number(), boot: z.string(), turn: TurnNote });
type Label = z.infer<typeof Label>;
type Found = Label & { folder: string };

/**
 * The sandboxes on this machine that have the only copy of an agent's work. Its workers share them, since one that
 * is started soon after a kill does not get the killed one's folder.
 */
export class UnsavedSandboxes {
  readonly #workers: string;
  readonly #kept: string;
  readonly #sandboxes: SandboxProvider;
  readonly #now: () => Date;

  /** `workers` holds each worker's folder. */
  constructor(workers: string, sandboxes: SandboxProvider, now: () => Date) {
    this.#workers = workers;
    this.#kept = join(workers, 'unsaved');
    this.#sandboxes = sandboxes;
    this.#now = now;
  }

  /** For a run whose agents work in `folder`. */
  portFor(owner: Owner, folder: string): Unsaved {
    const inOrder = pLimit(1);
    const path = join(folder, NOTE);
    let label: Label | undefined;
    // An agent goes on without this safeguard, as on a disk that has filled.
    const write = (): Promise<void> =>
      inOrder(async () => {
        if (!label) return;
        // By the time the sandbox is moved, the disk may have no room for a folder.
        await this.#makeKept();
        await writeFile(`${path}.new`, JSON.stringify(label));
        await rename(`${path}.new`, path);
      }).catch(() => undefined);
    return {
      begin: (turn) => {
        label = { owner, at: this.#now().getTime(), boot: BOOT, turn };
        return write();
      },
      amend(facts): Promise<void> {
        if (label) label.turn = { ...label.turn, ...facts };
        // A write that waits will have them too.
        return inOrder.pendingCount > 0 ? Promise.resolve() : write();
      },
      end(): Promise<void> {
        label = undefined;
        return inOrder(() => rm(path, { force: true }));
      },
      find: async (turns) => {
        const [newest] = (await this.#all())
          .filter((each) => each.owner.runId === owner.runId && each.owner.leg === owner.leg)
          .filter((each) => each.turn.turns === turns)
          .filter((each) => this.#now().getTime() - each.at < KEPT_MS - READING_MS)
          .sort((a, b) => b.at - a.at);
        return newest && this.#unsaved(newest);
      },
    };
  }

  /** Those that are at work too. */
  async runIds(): Promise<string[]> {
    return [...new Set((await this.#all()).map(({ owner }) => owner.runId))];
  }

  /** For a sandbox that is about to be deleted: moves it away if it is unsaved. */
  async keepIfUnsaved(folder: string): Promise<void> {
    if (!(await labelIn(folder))) return;
    // If it stays, it must not be taken for whole once its deletion has begun.
    await this.#move(folder).catch(() => rm(join(folder, NOTE), { force: true }));
  }

  /** Deletes a folder of sandboxes, but for the unsaved ones. */
  async clear(parent: string): Promise<void> {
    for (const folder of await foldersIn(parent)) await this.keepIfUnsaved(folder);
    for (const folder of await foldersIn(parent)) await this.#sandboxes.open(folder).dispose();
    await removeFolder(parent);
  }

  async sweep(runOf: (intentId: string) => Promise<Run | undefined>): Promise<void> {
    for (const folder of await foldersIn(this.#kept)) {
      const label = await labelIn(folder);
      const isWanted = label && mayBeNeeded(label, await runOf(label.owner.intentId), this.#now());
      if (!isWanted) await this.#discard(folder);
    }
  }

  #unsaved(found: Found): UnsavedSandbox {
    let { folder } = found;
    return {
      note: found.turn,
      take: async () => {
        // Its worker may have moved it since, and put another run's sandbox in its place.
        const current = (await this.#all()).find(
          ({ owner, at }) => owner.runId === found.owner.runId && at === found.at,
        );
        if (!current) throw new Error("The agent's unsaved work is no longer on the disk");
        folder = dirname(current.folder) === this.#kept ? current.folder : await this.#move(current.folder);
        return this.#sandboxes.open(folder);
      },
      // The next sweep deletes what is left.
      discard: () => this.#discard(folder).catch(() => undefined),
    };
  }

  /** The kept ones are read last, so that one which is moved meanwhile is still seen. */
  async #all(): Promise<Found[]> {
    const sprites = (await foldersIn(this.#workers)).map((worker) => join(worker, 'sprites'));
    const found = [];
    for (const parent of [...sprites, this.#kept]) {
      // Another user's folder may be closed to this one.
      for (const folder of await foldersIn(parent).catch(() => [])) {
        const label = await labelIn(folder);
        if (label && isWhole(label)) found.push({ ...label, folder });
      }
    }
    return found;
  }

  async #makeKept(): Promise<void> {
    await mkdir(this.#kept, { recursive: true, mode: 0o700 });
  }

  async #move(folder: string): Promise<string> {
    const to = join(this.#kept, randomUUID());
    await this.#makeKept();
    await rename(folder, to);
    return to;
  }

  /** The note goes first: in a sandbox that is half deleted, the missing files would count as the agent's edits. */
  async #discard(folder: string): Promise<void> {
    await rm(join(folder, NOTE), { force: true });
    await this.#sandboxes.open(folder).dispose();
  }
}

/** After a power cut, files that had not reached the disk are empty, and would count as the agent's edits. */
function isWhole({ boot, turn }: Label): boolean {
  return boot === BOOT || turn.wasStopped === true;
}

/** A run that is not known may be in another Redis, whose workers share the data folder. */
function mayBeNeeded({ owner, at }: Label, run: Run | undefined, now: Date): boolean {
  const hasEnded = run !== undefined && (run.leg > owner.leg || run.report !== undefined);
  return !hasEnded && now.getTime() - at < KEPT_MS;
}

async function foldersIn(parent: string): Promise<string[]> {
  return ((await readdir(parent).catch(ignoreMissing)) ?? []).map((name) => join(parent, name));
}

async function labelIn(folder: string): Promise<Label | undefined> {
  const text = await readFile(join(folder, NOTE), 'utf8').catch(ignoreMissing);
  return text === undefined ? undefined : Label.safeParse(parseJsonObject(text)).data;
}
