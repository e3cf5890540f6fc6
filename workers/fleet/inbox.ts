import type { Letter } from '../../lib/features/fleet/records/inboxes.ts';
import { endOperation, failure } from '../../lib/features/fleet/use-cases/endings.ts';
import type { WorkerContext } from '../context.ts';
import { repeat } from '../repeat.ts';
import type { RunDesk } from '../runs/dispatcher.ts';
import type { Operations } from './operations.ts';

const POLL_MS = 100;

/** Takes in what only this worker can do. Nothing here waits for the work itself. */
export function startInbox(
  context: WorkerContext,
  { operations, runs }: { operations: Operations; runs: RunDesk },
): { close(): Promise<void> } {
  const { store, site, log, stopping } = context;

  async function open(letter: Letter): Promise<void> {
    if (letter.kind === 'lane') return runs.takeOver(letter);
    if (letter.kind === 'operation') {
      const { intentId } = letter;
      return operations.begin(intentId).catch((err: unknown) => {
        log.error({ err, intent: intentId }, 'An operation could not begin');
        return endOperation(context, intentId, failure('INTERNAL_ERROR', 'Its worker could not begin it.'));
      });
    }
    site.caretaker
      .makeRounds({ isAsked: true })
      .catch((err: unknown) => log.warn({ err }, 'Could not reconcile the Sprites'));
  }

  const reading = repeat({ log, until: stopping, everyMs: POLL_MS, backsOff: true }, async () => {
    for (const letter of await store.roster.inboxes.take(site.workerId))
      await open(letter).catch((err: unknown) => log.error({ err, kind: letter.kind }, 'A letter was lost'));
  });
  return { close: () => reading };
}
