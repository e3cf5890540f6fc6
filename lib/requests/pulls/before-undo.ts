import { isTask, type TaskIntent } from '../../domain/intent/intent.ts';
import { byLastChange } from '../../domain/intent/lifecycle.ts';
import { firstDescriptionOf } from '../../domain/messages/pull/opening.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Context } from '../context.ts';
import { intentsOnBranch } from '../create/own-work.ts';
import { type Words, wordsOfRun } from './present.ts';

/** The title and description as the commits that an `undo` leaves had them. A journal that has expired gives none. */
export async function wordsBeforeUndo(context: Context, { payload }: TaskIntent): Promise<Words> {
  const tasks = byLastChange(await intentsOnBranch(context, payload.thread, payload.target)).filter(isTask);
  const pushes = tasks.flatMap(({ run, payload: { undoes, target } }) => {
    const report = run?.report;
    return run && report?.outcome.kind === 'pushed' && !target.aside
      ? { undoes, commit: report.outcome.commit, report, journal: context.store.journal(run) }
      : [];
  });
  const gone = [payload.undoes, ...pushes.map(({ undoes }) => undoes)];
  let words: Words = {};
  for (const push of pushes.filter(({ undoes, commit }) => !undoes && !gone.includes(commit))) {
    const { title = words.title, description = words.description } = await wordsOfRun(push);
    const commit = push === pushes[0] ? await recall(push.journal, 'commit') : undefined;
    // The first may have given none, and the pull request was then opened with these.
    words = {
      title: title ?? commit?.title,
      description: description ?? (commit && firstDescriptionOf(undefined, push.report)),
    };
  }
  return words;
}
