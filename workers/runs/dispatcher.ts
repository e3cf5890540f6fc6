import { randomUUID } from 'node:crypto';
import { Job, Worker } from 'bullmq';
import pLimit, { type LimitFunction } from 'p-limit';
import { chooseWorker, standsBack, type Want } from '../../lib/features/fleet/placement.ts';
import type { WorkerMessage } from '../../lib/features/fleet/records/inboxes.ts';
import type { Slot } from '../../lib/features/fleet/worker/slot.ts';
import { repeat, waitUntil } from '../../lib/util/repeat.ts';
import type { WorkerContext } from '../context.ts';
import { type HeldSignal, keepLease, queueOptions, recoverAbandoned } from '../leases.ts';
import { logFor, logQueueError } from '../queue-worker.ts';
import { attemptRun, wantAt } from './processor.ts';

/** A worker that has not taken a group by then is passed over: it may be dead, and not known to be. */
const OFFER_MS = 2000;
/** Workers whose views of the registry differ must not pass a group round for ever. */
const MAX_HOPS = 2;
const STANDING_BACK_MS = 1000;

type GroupMessage = Extract<WorkerMessage, { kind: 'lane' }>;

interface Lease extends HeldSignal {
  hops: number;
}

/**
 * Takes the signals of the `runs` queue, but only while a Sprite is free, and gets each to the best one.
 * To hand a group over is to pass on its lock, so order and recovery are as if it had never moved.
 */
export class RunDispatcher {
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

  get jobGroups(): string[] {
    return [...this.#inHand.values()];
  }

  async takeOver({ jobId, token, hops }: GroupMessage): Promise<void> {
    const { store, settings } = this.#context;
    const groupSignal = await Job.fromId(this.#worker, jobId);
    if (
      groupSignal &&
      (await store.jobGroups.leases.renew({ queue: 'runs', jobId, token }, settings.leaseMs))
    )
      this.#hold({ groupSignal, token, hops });
  }

  async close(): Promise<void> {
    while (this.#inHand.size > 0) await Promise.all(this.#inHand.keys());
    await this.#worker.close(true);
    await this.#fetching;
    await Promise.all(this.#inHand.keys());
  }

  async #fetch(): Promise<void> {
    const { store, resources, log, draining } = this.#context;
    if (await this.#standsBack()) {
      log.warn('The disk is short, so this worker leaves runs to the others');
      await waitUntil(async () => !(await this.#standsBack()), draining, STANDING_BACK_MS);
    }
    await waitUntil(() => this.#choosing(() => resources.sprites.hasRoom), draining);
    if (draining.aborted) return;
    const token = randomUUID();
    await store.jobGroups.scheduler.bringNextForward();
    const groupSignal = await this.#worker.getNextJob(token);
    if (!groupSignal) return;
    this.#hold({ groupSignal, token, hops: 0 });
    await store.jobGroups.scheduler.noteServed(groupSignal.name);
  }

  async #standsBack(): Promise<boolean> {
    const { store, resources } = this.#context;
    return standsBack(resources.workerId, await store.workerRegistry.liveWorkers());
  }

  #hold(lease: Lease): void {
    const context = this.#context;
    const { groupSignal } = lease;
    // After a fault the lock runs out, and the signal is given out again.
    const done: Promise<void> = keepLease(context, lease, () => this.#attend(lease))
      .catch((err: unknown) => logQueueError(context, 'runs', groupSignal.name, err))
      .finally(() => this.#inHand.delete(done));
    this.#inHand.set(done, groupSignal.name);
  }

  async #attend(lease: Lease): Promise<void> {
    const context = this.#context;
    const { groupSignal, token } = lease;
    const place = await this.#choosing(async () => {
      if (context.draining.aborted || (await this.#standsBack())) return 'no-room';
      const want = await wantAt(context, groupSignal.name);
      return want && this.#place(want, lease);
    });
    if (place === 'handed-over') return;
    if (place === 'no-room') return void (await groupSignal.moveToWait(token));
    const delayMs = await attemptRun(context, groupSignal.name, place);
    if (delayMs === undefined) await groupSignal.moveToCompleted(null, token, false);
    else await groupSignal.moveToDelayed(Date.now() + delayMs, token);
  }

  async #place(want: Want, lease: Lease): Promise<Slot | 'handed-over' | 'no-room'> {
    const { store, resources } = this.#context;
    const passedOver: string[] = [];
    while (lease.hops < MAX_HOPS) {
      const { workers, sprites } = await store.workerRegistry.census();
      const census = { workers: workers.filter(({ id }) => !passedOver.includes(id)), sprites };
      const worker = chooseWorker(want, census, resources.workerId);
      if (!worker || worker === resources.workerId) break;
      if (await this.#offer(worker, lease)) return 'handed-over';
      passedOver.push(worker);
    }
    return (await resources.sprites.claimForTask(want)) ?? 'no-room';
  }

  async #offer(worker: string, { groupSignal, token, hops }: Lease): Promise<boolean> {
    const { store } = this.#context;
    const { inboxes } = store.workerRegistry;
    const log = await logFor(this.#context, await store.jobGroups.peek('runs', groupSignal.name));
    const message: GroupMessage = { kind: 'lane', jobId: groupSignal.id ?? '', token, hops: hops + 1 };
    await inboxes.send(worker, message);
    await waitUntil(
      async () => !(await inboxes.isWaiting(worker, message)),
      AbortSignal.timeout(OFFER_MS),
      20,
    );
    const isTaken = !(await inboxes.withdraw(worker, message));
    log.info({ worker }, isTaken ? 'Handed a run over' : 'A worker did not take a run that it was offered');
    return isTaken;
  }
}
