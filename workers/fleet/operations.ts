import { once } from 'node:events';
import { refersTo, refOf } from '../../lib/features/fleet/sprite-state.ts';
import {
  type Ending,
  endOperation,
  failure,
  getOperation,
} from '../../lib/features/fleet/use-cases/endings.ts';
import type { SpriteOperation } from '../../lib/features/fleet/use-cases/plan.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { lapsedApproval } from '../../lib/requests/approval/roles.ts';
import { refusalOf } from '../../lib/requests/refusal-of.ts';
import type { WorkerContext } from '../context.ts';
import { perform } from './operation-steps.ts';

/** The reason with which an operation's signal aborts. */
class Stop extends Error {
  readonly ending: Ending;

  constructor(state: 'canceled' | 'failed', error: string) {
    super(error);
    this.ending = { state, error, code: state === 'failed' ? 'UNAVAILABLE' : 'INVALID_STATE' };
  }
}

interface Ongoing {
  intentId: string;
  operation: SpriteOperation;
  stop: AbortController;
  done: Promise<void>;
}

/** The operations under way on this worker. Those on one Sprite keep their order, but a later one can stop an earlier. */
export class Operations {
  readonly #context: WorkerContext;
  readonly #ongoing = new Set<Ongoing>();
  #notBegun: string[] = [];

  constructor(context: WorkerContext) {
    this.#context = context;
  }

  get isIdle(): boolean {
    return this.#ongoing.size === 0;
  }

  /** Resolves once the operation has its place in the order, not when it ends. */
  async begin(intentId: string): Promise<void> {
    const context = { ...this.#context, log: this.#context.log.child({ intent: intentId }) };
    const { state, payload } = await getOperation(context, intentId);
    const { operation } = payload;
    if (!('sprite' in operation) || this.#has(intentId)) return;
    const earlier = [...this.#ongoing].filter((other) => other.operation.sprite === operation.sprite);
    const stopped = earlier.filter((other) => state === 'running' && stops(operation, other.operation));
    for (const { stop } of stopped) stop.abort(new Stop('canceled', whyStopped(operation)));
    // A command may run for long, and is refused rather than waited for.
    const awaited = earlier.filter(
      (other) =>
        stopped.includes(other) ||
        (waits(operation) && (other.operation.name !== 'exec' || other.stop.signal.aborted)),
    );
    const stop = new AbortController();
    const done = carryOut(
      context,
      { intentId, operation, stop },
      Promise.all(awaited.map((other) => other.done)),
    )
      .catch((err: unknown) => context.log.error({ err }, 'The end of an operation could not be stored'))
      .finally(() => this.#ongoing.delete(ongoing));
    const ongoing: Ongoing = { intentId, operation, stop, done };
    this.#ongoing.add(ongoing);
  }

  /** Begins what is assigned here and was not under way at two calls in a row: its message or its ending was lost. */
  async resume(): Promise<void> {
    const { store, resources, stopping } = this.#context;
    const before = this.#notBegun;
    this.#notBegun = (await store.workerRegistry.inboxes.assignments())
      .filter(({ worker, intentId }) => worker === resources.workerId && !this.#has(intentId))
      .map(({ intentId }) => intentId);
    for (const id of this.#notBegun) if (before.includes(id) && !stopping.aborted) await this.begin(id);
  }

  #has(intentId: string): boolean {
    return [...this.#ongoing].some((ongoing) => ongoing.intentId === intentId);
  }

  async close(): Promise<void> {
    for (const { stop } of this.#ongoing) stop.abort(new Stop('failed', 'Its worker was stopped.'));
    await Promise.all([...this.#ongoing].map(({ done }) => done));
  }
}

function stops(later: SpriteOperation, earlier: SpriteOperation): boolean {
  if (!refersTo(refOf(later), refOf(earlier))) return false;
  if (later.name === 'end-session') return earlier.name === 'exec' && earlier.sessionId === later.sessionId;
  return ['sleep', 'delete'].includes(later.name) && ['wake', 'exec'].includes(earlier.name);
}

function waits({ name }: SpriteOperation): boolean {
  return name !== 'end-session' && name !== 'reconcile';
}

function whyStopped({ name }: SpriteOperation): string {
  if (name === 'end-session') return 'The session was ended.';
  return name === 'sleep' ? 'The Sprite was put to sleep.' : 'The Sprite was deleted.';
}

async function carryOut(
  context: WorkerContext,
  { intentId, operation, stop }: Omit<Ongoing, 'done'>,
  earlierEnded: Promise<unknown>,
): Promise<void> {
  const { store, log } = context;
  const { signal } = stop;
  const over = new AbortController();
  const aborted = once(signal, 'abort');

  async function look(): Promise<void> {
    const intent = await store.intents.get(intentId);
    if (intent.state !== 'running')
      return stop.abort(new Stop('canceled', intent.result?.error ?? 'Its Intent was canceled.'));
    const lapse = await lapsedApproval(context, intent);
    if (lapse) stop.abort(new Stop('canceled', `It was stopped, since ${lapse}.`));
  }

  async function attempt(): Promise<Ending> {
    await look();
    void store.watcher.waitFor([KEYS.intent(intentId), KEYS.tokens], over.signal, () =>
      look().catch((err: unknown) => log.warn({ err }, 'Could not check whether an operation is to stop')),
    );
    await Promise.race([earlierEnded, aborted]);
    signal.throwIfAborted();
    return perform(context, operation, signal);
  }

  const ending = await attempt().catch((error: Error) => endingOf(context, signal.reason ?? error));
  over.abort();
  await endOperation(context, intentId, ending);
  log.info(
    { operation: operation.name, sprite: operation.sprite, state: ending.state },
    'Ended an operation',
  );
}

async function endingOf({ log, redactor }: WorkerContext, err: Error): Promise<Ending> {
  if (err instanceof Stop) return err.ending;
  const code = refusalOf(err)?.code;
  if (!code) log.error({ err }, 'A fleet operation failed with an internal error');
  return failure(code ?? 'INTERNAL_ERROR', await redactor.redact(err.message));
}
