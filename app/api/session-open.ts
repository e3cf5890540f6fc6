import type { Caller } from '../../lib/domain/intent/callers.ts';
import { newSessionId } from '../../lib/domain/intent/ids.ts';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { SessionRecord } from '../../lib/features/fleet/records/session-record.ts';
import { requestOperation, settled } from '../../lib/features/fleet/use-cases/operate.ts';
import { sha256 } from '../../lib/util/digest.ts';
import type { ApiContext } from './context.ts';
import type { Sprite, Worker } from './schemas/fleet.ts';
import type { ExecRequest } from './schemas/sessions.ts';
import { findSession, requireSession } from './session-lookup.ts';
import { describeFleet, requireSprite } from './sprite-lookup.ts';

const RELEASE_MS = 2000;

/** Stores the session and its Intent in one write. */
export async function openSession(
  context: ApiContext,
  caller: Caller,
  spriteName: string,
  { command, stdin }: ExecRequest,
): Promise<SessionRecord> {
  const sprite = await requireSprite(context, spriteName);
  checkCanRun(sprite, (await describeFleet(context)).workers);

  const id = newSessionId();
  const operation = {
    name: 'exec',
    sprite: sprite.id,
    sessionId: id,
    command,
    stdinSha256: stdin ? sha256(stdin) : undefined,
  } as const;
  await requestOperation(context, caller, operation, async (intent) => {
    const previousId = await requireNoOpenSession(context, sprite.id);
    const startedAt = context.now().toISOString();
    const opening = { id, sprite: sprite.id, intentId: intent.id, command, token: caller.token, startedAt };
    return context.store.sessions.writeToOpen(opening, { previousId, stdin: stdin ?? undefined });
  });
  return requireSession(context, { id: sprite.id, sid: id });
}

function checkCanRun(sprite: Sprite, workers: Worker[]): void {
  const own = workers.filter(({ id }) => id === sprite.worker);
  const candidates = (own.length > 0 ? own : workers).filter((worker) => !worker.is_draining);
  if (candidates.length === 0) throw new Refusal('UNAVAILABLE', 'No worker is there to run the command.');
  if (candidates.every(({ sandbox }) => sandbox === 'none'))
    throw new Refusal(
      'INVALID_STATE',
      'Exec needs the sandbox, and the worker runs with LATHE_SANDBOX=none.',
    );
  if (sprite.activity === 'task') throw new Refusal('INVALID_STATE', `${sprite.id} is running a task.`);
}

/** Gives the id of the Sprite's newest session. */
async function requireNoOpenSession(context: ApiContext, sprite: string): Promise<string | undefined> {
  const [id] = await context.store.sessions.idsOf(sprite);
  const session = id === undefined ? undefined : await findSession(context, id);
  if (session && !session.ending)
    throw new Refusal('INVALID_STATE', `${sprite} is running another command, in the session ${id}.`);
  // A session closes a moment before its worker frees the Sprite.
  if (session) await settled(context, session.intentId, RELEASE_MS);
  return id;
}
