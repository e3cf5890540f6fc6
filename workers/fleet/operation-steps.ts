import { Refusal } from '../../lib/domain/intent/refusal.ts';
import { runExec } from '../../lib/features/fleet/exec/exec.ts';
import { refersTo, refOf, type SpriteRef } from '../../lib/features/fleet/sprite-state.ts';
import { type Ending, failure } from '../../lib/features/fleet/use-cases/endings.ts';
import type { SpriteOperation } from '../../lib/features/fleet/use-cases/plan.ts';
import { shellOf } from '../../lib/features/fleet/use-cases/sprite-wake.ts';
import type { HeldSprite } from '../../lib/features/fleet/worker/held-sprite.ts';
import type { WorkerContext } from '../context.ts';

const NO_SANDBOX = 'Exec is refused, because LATHE_SANDBOX is none on the worker of this Sprite.';

/** Does an operation on one of this worker's Sprites, once nothing earlier is in its way. */
export async function perform(
  context: WorkerContext,
  operation: SpriteOperation,
  signal: AbortSignal,
): Promise<Ending> {
  const { resources, store, now } = context;
  const ref = refOf(operation);
  const { name } = ref;
  switch (operation.name) {
    case 'wake':
      await whileClaimed(context, ref, 'wake', signal, (held) => shellOf(context, held, signal));
      break;
    case 'exec':
      return execute(context, operation, signal);
    case 'sleep':
      await resources.sprites.sleep(ref);
      break;
    case 'delete':
      await resources.sprites.sleep(ref, () =>
        store.workerRegistry.update(name, now(), (sprite) => (refersTo(ref, sprite) ? undefined : sprite)),
      );
      return { state: 'completed', output: { deleted: true } };
    case 'reconcile':
      await resources.reconciler.lookAt(name);
      break;
  }
  return {
    state: 'completed',
    output: { status: (await store.workerRegistry.read(name)).sprite?.holding.status },
  };
}

async function execute(
  context: WorkerContext,
  operation: Extract<SpriteOperation, { name: 'exec' }>,
  signal: AbortSignal,
): Promise<Ending> {
  const { resources, store, settings, redactor } = context;
  const { sprite, sessionId, command } = operation;
  if (!resources.sandboxes.isIsolated) return failure('INVALID_STATE', NO_SANDBOX);
  const parts = { sessions: store.sessions, settings, redactor };
  const ending = await whileClaimed(context, refOf(operation), 'exec', signal, async (held) => {
    const shell = await shellOf(context, held, signal);
    held.isReserved = true;
    await resources.sprites.announce(held);
    return runExec(parts, { sessionId, command }, shell, signal);
  });
  if (ending && 'exitCode' in ending)
    return { state: 'completed', output: { session_id: sessionId, exit_code: ending.exitCode } };
  signal.throwIfAborted();
  return failure('INVALID_STATE', ending?.error ?? `${sprite} is busy.`);
}

async function whileClaimed<T>(
  { resources: { sprites }, draining, redactor }: WorkerContext,
  ref: SpriteRef,
  activity: 'wake' | 'exec',
  signal: AbortSignal,
  work: (held: HeldSprite) => Promise<T>,
): Promise<T | undefined> {
  if (draining.aborted) throw new Refusal('UNAVAILABLE', `The worker of ${ref.name} is stopping.`);
  const held = await sprites.claim(ref, activity);
  if (!held) return undefined;
  let error: string | undefined;
  try {
    return await work(held);
  } catch (thrown) {
    // Being stopped is no failure of the Sprite's.
    if (!signal.aborted) error = await redactor.redact((thrown as Error).message);
    throw thrown;
  } finally {
    await sprites.release(held, error);
  }
}
