import { type PullNotes, unmarkedNotes, withheldNotes } from '../../domain/messages/pull/notes.ts';
import { descriptionOf, type Occasion, openingBody } from '../../domain/messages/pull/opening.ts';
import { type News, openerOf, openingPage, revisedPage } from '../../domain/messages/pull/page.ts';
import { givenTitle, plainTitle } from '../../domain/messages/pull/title.ts';
import { verdict } from '../../domain/messages/verification.ts';
import type { RunReport } from '../../domain/outcome/report.ts';
import { isOwnBranch } from '../../domain/policy/policy-names.ts';
import type { PullLink, PullRequest } from '../../infra/github/github.ts';
import { MODES } from '../../task/pipeline/modes.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Journal, Task } from '../../task/pipeline/task.ts';
import { applySettings, noteOf, type PullAccess } from './settings.ts';

/** A run whose work is on its branch. */
export interface PushedWork
  extends Omit<Occasion, 'number'>,
    Pick<Task, 'runId' | 'mode' | 'source' | 'policy'> {
  input: { title: string };
  report: RunReport;
  journal: Pick<Journal, 'read'>;
  /** For `undo`: what was true before the commit that it reverts, as far as that is known. */
  restores?(): Promise<Words>;
}

export type Words = Pick<News, 'title' | 'description'>;
export type Presented = PullLink & PullNotes;

/** Opens the pull request for a branch of Lathe's own, or brings the open one up to date. Safe to repeat. */
export async function presentBranch(access: PullAccess, work: PushedWork): Promise<Presented> {
  const { runId, source, policy, direct, input, report, journal } = work;
  const [wording, commit] = [(await recall(journal, 'work'))?.wording, await recall(journal, 'commit')];
  const page = openingPage({
    ...(await newsOf(work)),
    ...openingBody({ ...work, number: source.id }, wording, report),
    runId,
    title: direct?.pullTitle
      ? givenTitle(direct.pullTitle)
      : (commit?.title ?? plainTitle(wording?.title ?? input.title)),
    isCallersTitle: Boolean(direct?.pullTitle),
  });
  const branches = { head: source.head.branch, base: source.base.branch };
  const link = await access.client.openPullRequest({
    ...branches,
    ...page,
    draft: policy.pull_requests.draft,
  });
  return { ...link, ...(await keepTrue(access, link.number, work)) };
}

/** After a push to a pull request. One that a person opened is never rewritten. */
export async function keepTrue(access: PullAccess, number: number, work: PushedWork): Promise<PullNotes> {
  const { runId, source, policy } = work;
  if (source.isFork || !isOwnBranch(source.head.branch)) return {};
  try {
    const pull = await access.client.pullRequest(number);
    if (openerOf(pull.body) === runId) return { notes: await applySettings(access, number, policy) };
    return pull.isOpen && work.report.outcome.kind === 'pushed'
      ? await revise(access, pull, await newsOf(work))
      : {};
  } catch (error) {
    return { notes: [noteOf(error, 'bring the pull request up to date', access)] };
  }
}

/** The title and description that the agent of a run gave, if it gave them. */
export async function wordsOfRun({
  journal,
  report,
}: Pick<PushedWork, 'journal' | 'report'>): Promise<Words> {
  const wording = (await recall(journal, 'work'))?.wording;
  const title = wording?.title && (await recall(journal, 'commit'))?.title;
  return { title, description: descriptionOf(wording, report) };
}

async function newsOf(work: PushedWork): Promise<News> {
  const { outcome, verification, files } = work.report;
  const pushed = outcome.kind === 'pushed' ? outcome : undefined;
  const onlyMerges = pushed?.merged && (files.total === 0 || MODES[work.mode].mergesBase);
  return {
    ...(onlyMerges ? {} : await (work.restores?.() ?? wordsOfRun(work))),
    commit: pushed?.commit ?? work.source.head.sha,
    verdict: verdict(verification),
    effect: work.restores ? 'reverts' : onlyMerges ? 'none' : 'changes',
  };
}

async function revise({ client }: PullAccess, pull: PullRequest, news: News): Promise<PullNotes> {
  const revision = revisedPage(pull, news);
  if (!revision) return pull.author?.endsWith('[bot]') && news.effect !== 'none' ? unmarkedNotes(news) : {};
  if (Object.keys(revision.edit).length > 0) await client.editPullRequest(pull.number, revision.edit);
  return withheldNotes(revision.withheld);
}
