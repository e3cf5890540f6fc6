import { repositoryName, type TaskIntent, threadKey } from '../../../domain/intent/intent.ts';
import type { Context } from '../../../requests/context.ts';
import { transact } from '../../../requests/decision.ts';
import type { Want } from '../placement.ts';
import { refOf } from '../sprite-state.ts';

export function wantOf({ payload: { thread, direct }, run }: TaskIntent): Want {
  const { repository } = thread;
  return {
    repository: { id: repository.id, name: repositoryName(repository) },
    subject: threadKey(thread),
    sprite: direct && refOf(direct),
    runId: run?.id,
  };
}

/** A segment that is only being archived keeps the Sprite in which it ran. */
export async function recordSprite(
  context: Pick<Context, 'store' | 'now'>,
  taskId: string,
  sprite: string,
): Promise<void> {
  await transact(context, async () => {
    const before = await context.store.intents.getTask(taskId);
    const { state, run } = before;
    if (state !== 'running' || !run || run.sprite === sprite) return {};
    return { updates: [{ before, after: { ...before, run: { ...run, sprite } } }] };
  });
}
