import { KEYS } from '../../lib/infra/redis/keys.ts';
import type { RunJournal } from '../../lib/infra/store/run-journal.ts';
import { Interruption } from '../../lib/task/pipeline/task.ts';
import type { WorkerContext } from '../context.ts';

/** Gives `work` a signal that aborts when the Intent is canceled, the lease is lost or the worker stops. */
export async function whileWatched<T>(
  { store, stopping, log }: WorkerContext,
  run: { intentId: string; journal?: RunJournal },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  const done = new AbortController();

  async function look(): Promise<void> {
    if (run.journal && !(await run.journal.isHeld()))
      stop.abort(new Interruption('Another worker has taken over this run'));
    else if ((await store.intents.get(run.intentId)).state !== 'running') stop.abort();
  }

  const interrupt = (): void => stop.abort(new Interruption('The worker is stopping'));
  stopping.addEventListener('abort', interrupt);
  if (stopping.aborted) interrupt();
  try {
    await look();
    const keys = [KEYS.intent(run.intentId), ...(run.journal ? [run.journal.key] : [])];
    void store.watcher.waitFor(keys, done.signal, () =>
      look().catch((err: unknown) => log.warn({ err }, 'Could not check whether a run is to stop')),
    );
    return await work(stop.signal);
  } finally {
    // Not by the listener's `signal` option, with which Node 20 leaves it behind when runs overlap.
    stopping.removeEventListener('abort', interrupt);
    done.abort();
  }
}
