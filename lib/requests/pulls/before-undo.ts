import { isTask, type TaskIntent } from '../../domain/intent/intent.ts';
import { byLastChange } from '../../domain/intent/lifecycle.ts';
import { firstDescriptionOf } from '../../domain/messages/pull/opening.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Context } from '../context.ts';
import { intentsOnBranch } from '../create/own-work.ts';
import { type EndedRun, hasNews, type Words, wordsOfRun } from './present.ts';

/**
 * The title and description as the commits that an `undo` leaves had them. A journal that has expired gives none.
 * `opener` is the run that opened the pull request. Earlier ones wrote for another.
 */
export async function wordsBeforeUndo(
  context: Context,
  { payload }: TaskIntent,
  opener: string | undefined,
): Promise<Words> {
  const all = byLastChange(await intentsOnBranch(context, payload.thread, payload.target)).filter(isTask);
  const first = all.findIndex(({ run }) => run?.id === opener);
  const tasks = all.slice(Math.max(0, first)).filter((task) => !task.payload.target.aside);
  // Each with the commit that it was written for. A run that only rewords writes for the latest.
  let written: (Words & { commit?: string })[] = [];
  for (const { run, payload: earlier } of tasks) {
    const ended = run?.report && { report: run.report, journal: context.store.journal(run) };
    if (!ended || !(await hasNews(ended))) continue;
    if (earlier.undoes) {
      written = written.filter(({ commit }) => commit !== earlier.undoes);
      continue;
    }
    const { outcome } = ended.report;
    const words = await (run.id === opener ? openingWords(ended) : wordsOfRun(ended));
    written.push({ ...words, commit: outcome.kind === 'pushed' ? outcome.commit : written.at(-1)?.commit });
  }
  const left = written.filter(({ commit }) => commit !== payload.undoes);
  return {
    title: left.findLast(({ title }) => title)?.title,
    description: left.findLast(({ description }) => description)?.description,
  };
}

/** If its agent gave none, a pull request was opened with Lathe's own. */
async function openingWords({ journal, report }: Pick<EndedRun, 'journal' | 'report'>): Promise<Words> {
  const commit = await recall(journal, 'commit');
  const wording = (await recall(journal, 'work'))?.wording;
  return { title: commit?.title, description: commit && firstDescriptionOf(wording, report) };
}
