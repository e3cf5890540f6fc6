import { isTask, type SubjectIntent, taskIdOf } from '../intent/intent.ts';
import type { Live } from '../messages/status.ts';
import { currentStep, recallDiff } from '../task/progress.ts';
import type { Context } from './context.ts';

/** What an Intent's status shows that is not in the Intent. */
export async function liveFacts({ store, now }: Context, intent: SubjectIntent): Promise<Live> {
  const { ledger } = store;
  const { run, state } = intent;
  if (!isTask(intent)) {
    const held =
      state === 'awaiting_approval' ? (await ledger.getOnSubject(taskIdOf(intent))).run : undefined;
    // Read after the gate, the task may have moved on to another patch.
    if (held?.gateId !== intent.id) return { now: now() };
    return { now: now(), held: held.report, diff: await recallDiff(store.journal(held)) };
  }
  if (state === 'awaiting_approval')
    return { now: now(), hasCheck: Boolean((await store.shown.of(intent.id)).check) };
  if (!run) return { now: now(), placeInQueue: await ledger.placeInQueue(intent.id) };
  const journal = store.journal(run);
  if (state === 'running') {
    const isWaiting = run.answer !== undefined && !(await journal.wasClaimed());
    return {
      now: now(),
      progress: {
        step: isWaiting ? 'waiting' : await currentStep(journal),
        spending: await store.spending(run.id),
        pairsDone:
          intent.payload.eval &&
          (await store.trials.results(run.id)).filter(({ isRerun }) => !isRerun).length,
      },
    };
  }
  const gate = run.gateId ? await ledger.getOnSubject(run.gateId) : undefined;
  return { now: now(), gate, diff: run.report && (await recallDiff(journal)) };
}
