import { randomUUID } from 'node:crypto';
import { Job, Worker } from 'bullmq';
import pLimit, { type LimitFunction } from 'p-limit';
import { chooseWorker, standsBack, type Want } from '../../lib/features/fleet/placement.ts';
import type { Letter } from '../../lib/features/fleet/records/inboxes.ts';
import type { Slot } from '../../lib/features/fleet/worker/slot.ts';
import type { WorkerContext } from '../context.ts';
import { type HeldWakeUp, keepLease, queueOptions, recoverAbandoned } from '../leases.ts';
import { logFor, logSetback } from '../queue-worker.ts';
import { repeat, waitUntil } from '../repeat.ts';
import { takeRunTurn, wantAt } from './processor.ts';

/** A worker that has not taken a lane by then is passed over: it may be dead, and not known to be. */
const OFFER_MS = 2000;
/** Workers whose views of the roster differ must not pass a lane round for ever. */
const MAX_HOPS = 2;
const STANDING_BACK_MS = 1000;

type LaneLetter = Extract<Letter, { kind: 'lane' }>;

interface Lease extends HeldWakeUp {
  hops: number;
}

/**
 * Takes the wake-ups of the `runs` queue, but only while a Sprite is free, and gets each to the best one.
 * To hand a lane over is to pass on its lock, so order and recovery are as if it had never moved.
 */
export class RunDesk {
  readonly #context: WorkerContext;
  readonly #worker: Worker;
  readonly #fetching: Promise<void>;
  readonly #inHand = new Map<Promise<void>, string>();
  /** Each choice sees the one before it. */
  readonly #choosing: LimitFunction = pLimit(1);

  constructor(context: WorkerContext) {
    const { log, draining } = context;
    this.#context = context;
    this.#worker = new Worker('runs', null, queueOptions(context));
    this.#worker.on('error', (err) => log.warn({ err, queue: 'runs' }, 'A queue had a fault'));
    void recoverAbandoned(context, this.#worker);
    this.#fetching = repeat({ log, until: draining, everyMs: 0, backsOff: true }, () => this.#fetch());
  }

  get lanes(): string[] {
    return [...this.#inHand.values()];
  }

  async takeOver({ jobId, token, hops }: LaneLetter): Promise<void> {
    const { store, settings } = this.#context;
    const wakeUp = await Job.fromId(this.#worker, jobId);
    if (wakeUp && (await store.lanes.leases.renew({ queue: 'runs', jobId, token }, settings.leaseMs)))
      this.#hold({ wakeUp, token, hops });
  }

  async close(): Promise<void> {
    while (this.#inHand.size > 0) await Promise.all(this.#inHand.keys());
    await this.#worker.close(true);
    await this.#fetching;
    await Promise.all(this.#inHand.keys());
  }

  async #fetch(): Promise<void> {
    const { store, site, log, draining } = this.#context;
    if (await this.#standsBack()) {
      log.warn('The disk is short, so this worker leaves runs to the others');
      await waitUntil(async () => !(await this.#standsBack()), draining, STANDING_BACK_MS);
    }
    await waitUntil(() => this.#choosing(() => site.sprites.hasRoom), draining);
    if (draining.aborted) return;
    const token = randomUUID();
    await store.lanes.turns.bringNextForward();
    const wakeUp = await this.#worker.getNextJob(token);
    if (!wakeUp) return;
    this.#hold({ wakeUp, token, hops: 0 });
    await store.lanes.turns.noteServed(wakeUp.name);
  }

  async #standsBack(): Promise<boolean> {
    const { store, site } = this.#context;
    return standsBack(site.workerId, await store.roster.liveWorkers());
  }

  #hold(lease: Lease): void {
    const context = this.#context;
    const { wakeUp } = lease;
    // After a fault the lock runs out, and the wake-up is given out again.
    const done: Promise<void> = keepLease(context, lease, () => this.#attend(lease))
      .catch((err: unknown) => logSetback(context, 'runs', wakeUp.name, err))
      .finally(() => this.#inHand.delete(done));
    this.#inHand.set(done, wakeUp.name);
  }

  async #attend(lease: Lease): Promise<void> {
    const context = this.#context;
    const { wakeUp, token } = lease;
    const place = await this.#choosing(async () => {
      if (context.draining.aborted || (await this.#standsBack())) return 'no-room';
      const want = await wantAt(context, wakeUp.name);
      return want && this.#place(want, lease);
    });
    if (place === 'handed-over') return;
    if (place === 'no-room') return void (await wakeUp.moveToWait(token));
    const delayMs = await takeRunTurn(context, wakeUp.name, place);
    if (delayMs === undefined) await wakeUp.moveToCompleted(null, token, false);
    else await wakeUp.moveToDelayed(Date.now() + delayMs, token);
  }

  async #place(want: Want, lease: Lease): Promise<Slot | 'handed-over' | 'no-room'> {
    const { store, site } = this.#context;
    const passedOver: string[] = [];
    while (lease.hops < MAX_HOPS) {
      const { workers, sprites } = await store.roster.census();
      const census = { workers: workers.filter(({ id }) => !passedOver.includes(id)), sprites };
      const worker = chooseWorker(want, census, site.workerId);
      if (!worker || worker === site.workerId) break;
      if (await this.#offer(worker, lease)) return 'handed-over';
      passedOver.push(worker);
    }
    return (await site.sprites.claimForTask(want)) ?? 'no-room';
  }

  async #offer(worker: string, { wakeUp, token, hops }: Lease): Promise<boolean> {
    const { store } = this.#context;
    const { inboxes } = store.roster;
    const log = await logFor(this.#context, await store.lanes.peek('runs', wakeUp.name));
    const letter: LaneLetter = { kind: 'lane', jobId: wakeUp.id ?? '', token, hops: hops + 1 };
    await inboxes.send(worker, letter);
    await waitUntil(
      async () => !(await inboxes.isWaiting(worker, letter)),
      AbortSignal.timeout(OFFER_MS),
      20,
    );
    const isTaken = !(await inboxes.withdraw(worker, letter));
    log.info({ worker }, isTaken ? 'Handed a run over' : 'A worker did not take a run that it was offered');
    return isTaken;
  }
}
