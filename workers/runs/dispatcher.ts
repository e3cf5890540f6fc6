import pLimit, { type LimitFunction } from 'p-limit';
import { chooseWorker, standsBack, type Want } from '../../lib/features/fleet/placement.ts';
import type { WorkerMessage } from '../../lib/features/fleet/records/inboxes.ts';
import type { HeldSprite } from '../../lib/features/fleet/worker/held-sprite.ts';
import type { QueueContext } from '../../lib/infra/queue/context.ts';
import { type Lease, Leases } from '../../lib/infra/queue/leases.ts';
import { logQueueError } from '../../lib/infra/queue/worker.ts';
import { repeat, waitUntil } from '../../lib/util/repeat.ts';
import { queueContextOf, type WorkerContext } from '../context.ts';
import type { RunsProcessor } from './processor.ts';

/** A worker that has not taken a group by then is passed over: it may be dead, and not known to be. */
const OFFER_MS = 2000;
/** Workers whose views of the registry differ must not pass a group round for ever. */
const MAX_HOPS = 2;
const STANDING_BACK_MS = 1000;

type HandOver = Extract<WorkerMessage, { kind: 'lane' }>;

/**
 * Takes groups from the `runs` queue, but only while a Sprite is free, and gets each to the best Sprite.
 * To hand a group over is to pass on its lock, so order and recovery are as if it had never moved.
 */
export class RunDispatcher {
  readonly #context: WorkerContext;
  readonly #queue: QueueContext;
  readonly #processor: RunsProcessor;
  readonly #leases: Leases;
  readonly #fetching: Promise<void>;
  readonly #held = new Map<Promise<void>, string>();
  /** Each choice sees the one before it. */
  readonly #choosing: LimitFunction = pLimit(1);

  constructor(context: WorkerContext, processor: RunsProcessor) {
    const { log, draining } = context;
    this.#context = context;
    this.#queue = queueContextOf(context);
    this.#processor = processor;
    this.#leases = new Leases(this.#queue, 'runs');
    this.#fetching = repeat({ log, until: draining, everyMs: 0, backsOff: true }, () => this.#fetch());
  }

  /** Those whose leases this worker holds. */
  get groups(): string[] {
    return [...this.#held.values()];
  }

  async accept({ jobId, token, hops }: HandOver): Promise<void> {
    const lease = await this.#leases.accept(jobId, token);
    if (lease) this.#hold(lease, hops);
  }

  async close(): Promise<void> {
    while (this.#held.size > 0) await Promise.all(this.#held.keys());
    await this.#leases.close(true);
    await this.#fetching;
    await Promise.all(this.#held.keys());
  }

  async #fetch(): Promise<void> {
    const { store, resources, log, draining } = this.#context;
    if (await this.#standsBack()) {
      log.warn('The disk is short, so this worker leaves runs to the others');
      await waitUntil(async () => !(await this.#standsBack()), draining, STANDING_BACK_MS);
    }
    await waitUntil(() => this.#choosing(() => resources.sprites.hasRoom), draining);
    if (draining.aborted) return;
    await store.jobGroups.scheduler.bringNextForward();
    const lease = await this.#leases.take();
    if (!lease) return;
    this.#hold(lease, 0);
    await store.jobGroups.scheduler.noteServed(lease.signal.name);
  }

  async #standsBack(): Promise<boolean> {
    const { store, resources } = this.#context;
    return standsBack(resources.workerId, await store.workerRegistry.liveWorkers());
  }

  #hold(lease: Lease, hops: number): void {
    const group = lease.signal.name;
    // After an error the lease runs out, and the group is given out again.
    const done: Promise<void> = this.#leases
      .keep(lease, () => this.#dispatch(lease, hops))
      .catch((err: unknown) => logQueueError(this.#queue, 'runs', group, err))
      .finally(() => this.#held.delete(done));
    this.#held.set(done, group);
  }

  async #dispatch(lease: Lease, hops: number): Promise<void> {
    const group = lease.signal.name;
    const place = await this.#choosing(async () => {
      if (this.#context.draining.aborted || (await this.#standsBack())) return 'no-room';
      const want = await this.#processor.wantAt(group);
      return want && this.#place(want, lease, hops);
    });
    if (place === 'no-room') await this.#leases.giveBack(lease);
    else if (place !== 'handed-over')
      await this.#leases.end(lease, await this.#processor.attempt(group, place));
  }

  async #place(want: Want, lease: Lease, hops: number): Promise<HeldSprite | 'handed-over' | 'no-room'> {
    const { store, resources } = this.#context;
    const passedOver: string[] = [];
    while (hops < MAX_HOPS) {
      const { workers, sprites } = await store.workerRegistry.census();
      const census = { workers: workers.filter(({ id }) => !passedOver.includes(id)), sprites };
      const worker = chooseWorker(want, census, resources.workerId);
      if (!worker || worker === resources.workerId) break;
      if (await this.#offer(worker, lease, hops)) return 'handed-over';
      passedOver.push(worker);
    }
    return (await resources.sprites.claimForTask(want)) ?? 'no-room';
  }

  async #offer(worker: string, { signal, token }: Lease, hops: number): Promise<boolean> {
    const { store } = this.#context;
    const { inboxes } = store.workerRegistry;
    const log = await this.#queue.logFor(await store.jobGroups.peek('runs', signal.name));
    const message: HandOver = { kind: 'lane', jobId: signal.id ?? '', token, hops: hops + 1 };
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
