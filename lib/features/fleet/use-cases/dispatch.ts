import type { FleetIntent } from '../../../domain/intent/intent.ts';
import { Refusal } from '../../../domain/intent/refusal.ts';
import { lapsedApproval } from '../../../requests/approval/roles.ts';
import type { Context } from '../../../requests/context.ts';
import { type Decision, transact } from '../../../requests/decision.ts';
import { withAssigned } from '../placement.ts';
import type { Assignment } from '../records/inboxes.ts';
import type { SpriteSnapshot } from '../records/worker-registry.ts';
import { replaced, wasAskedFor } from '../sprite-state.ts';
import { ended, endOperation, failure, getOperation, started } from './endings.ts';
import { type Plan, planOperation, type SpriteOperation } from './plan.ts';
import { reconcileFleet, retireDeadWorkers } from './reconcile.ts';

interface Read {
  snapshot: SpriteSnapshot;
  assignments: Assignment[];
}

/**
 * Starts an approved operation. What needs only the registry is done in the same write. The rest goes to
 * a worker's inbox, so nothing that takes long holds up the Sprite's group.
 */
export async function dispatchOperation(context: Context, id: string): Promise<void> {
  const intent = await getOperation(context, id);
  const { operation } = intent.payload;
  const lapse = intent.state === 'approved' && (await lapsedApproval(context, intent));
  if (lapse) return endOperation(context, id, { state: 'canceled', code: 'FORBIDDEN', error: lapse });
  if (intent.state === 'approved' && operation.name === 'reconcile-fleet')
    return endOperation(context, id, { state: 'completed', output: await reconcileFleet(context) });
  if (operation.name === 'reconcile-fleet') return;

  await retireDeadWorkers(context);
  const { refusal } = await transact(context, async (): Promise<Decision & { refusal?: Refusal }> => {
    const before = await getOperation(context, id);
    if (before.state === 'canceled') return { refusal: new Refusal('INVALID_STATE', 'It was canceled.') };
    if (before.state !== 'approved') return {};
    const { plan, ...read } = await planFor(context, operation);
    const { sprite } = read.snapshot;
    if (sprite && operation.name !== 'create' && !wasAskedFor(sprite, operation, before))
      return { refusal: replaced(sprite.name) };
    return plan instanceof Refusal
      ? { refusal: plan }
      : decisionFor(context, before, { plan, ...read }, operation);
  });
  if (refusal) await endOperation(context, id, failure(refusal.code, refusal.message));
}

/** As things stand now. */
export async function planFor(
  { store: { workerRegistry }, now }: Pick<Context, 'store' | 'now'>,
  operation: SpriteOperation,
): Promise<{ plan: Plan | Refusal } & Read> {
  const assignments = await workerRegistry.inboxes.assignments();
  const earlier = assignments.find(({ sprite }) => sprite === operation.sprite);
  const snapshot = await workerRegistry.read(operation.sprite);
  const facts = {
    sprite: snapshot.sprite,
    census: withAssigned(await workerRegistry.census(), assignments),
    busyWorker: earlier?.worker,
  };
  return { plan: planOperation(operation, { ...facts, now: now() }), snapshot, assignments };
}

function decisionFor(
  { store, now }: Context,
  before: FleetIntent,
  { plan, snapshot, assignments }: { plan: Plan } & Read,
  { sprite }: SpriteOperation,
): Decision {
  const { guards, commands } = snapshot.writeToReplace(plan.sprite, now());
  if ('output' in plan) {
    const after = ended(before, { state: 'completed', output: plan.output }, now());
    return { updates: [{ before, after }], along: { guards, commands } };
  }
  const { inboxes } = store.workerRegistry;
  guards.push(inboxes.guardOn(assignments));
  commands.push(...inboxes.commandsToAssign({ intentId: before.id, worker: plan.worker, sprite }));
  return { updates: [{ before, after: started(before, now()) }], along: { guards, commands } };
}
