import {
  type PullNotes,
  rewordedNotes,
  unmarkedNotes,
  withheldNotes,
} from '../../domain/messages/pull/notes.ts';
import { descriptionOf, openingBody, type PullOrigin } from '../../domain/messages/pull/opening.ts';
import { type News, openerOf, openingPage, revisedPage } from '../../domain/messages/pull/page.ts';
import { givenTitle, plainTitle } from '../../domain/messages/pull/title.ts';
import { checksLine } from '../../domain/messages/result/checks.ts';
import { verdict } from '../../domain/messages/result/verification.ts';
import type { RunReport } from '../../domain/outcome/report.ts';
import { isOwnBranch } from '../../domain/policy/policy-names.ts';
import type { PullLink, PullRequest } from '../../infra/github/github.ts';
import { MODES } from '../../task/pipeline/modes.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Journal, Task } from '../../task/pipeline/task.ts';
import { applySettings, noteOf, type PullAccess } from './settings.ts';

/** A run that has ended. */
export interface EndedRun
  extends Omit<PullOrigin, 'number'>,
    Pick<Task, 'runId' | 'mode' | 'source' | 'policy'> {
  input: { title: string };
  report: RunReport;
  journal: Pick<Journal, 'read'>;
  /** For `undo`: what was true before the commit that it reverts, since the run that opened the pull request. */
  restores?(opener: string | undefined): Promise<Words>;
}

export type Words = Pick<News, 'title' | 'description' | 'isObserved'>;
export type Presented = PullLink & PullNotes;

/** Opens the pull request for a branch of Lathe's own, or brings the open one up to date. Safe to repeat. */
export async function presentBranch(access: PullAccess, work: EndedRun): Promise<Presented> {
  const { runId, source, policy, direct, input, report, journal } = work;
  const [wording, commit] = [(await recall(journal, 'work'))?.wording, await recall(journal, 'commit')];
  const commitSha = report.outcome.kind === 'pushed' ? report.outcome.commit : source.head.sha;
  const page = openingPage({
    check: checkOf(commitSha, report),
    ...openingBody({ ...work, number: source.id }, wording, report),
    isObserved: report.trials !== undefined,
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
  return { ...link, ...(await update(access, link.number, work)) };
}

/** Brings the pull request from a branch of Lathe's own up to date, if there is one. Undefined if there is nothing to say. */
export async function keepTrue(access: PullAccess, work: EndedRun): Promise<Presented | undefined> {
  const { type, id, url, head, isFork } = work.source;
  if (isFork || !isOwnBranch(head.branch) || !(await hasNews(work))) return undefined;
  const link =
    type === 'pr' && !head.isNew
      ? { number: Number(id), htmlUrl: url }
      : await access.client.findOpenPullRequest(head.branch);
  const said = link && (await update(access, link.number, work));
  return link && said?.notes?.length ? { ...link, ...said } : undefined;
}

/** A request may be for new words alone. They are not taken if they might tell of edits that were left out. */
export async function hasNews({ report, journal }: Pick<EndedRun, 'journal' | 'report'>): Promise<boolean> {
  if (report.outcome.kind !== 'unchanged') return report.outcome.kind === 'pushed';
  const wording = report.dropped.total === 0 ? (await recall(journal, 'work'))?.wording : undefined;
  return Boolean(wording?.title ?? wording?.description);
}

async function update(access: PullAccess, number: number, work: EndedRun): Promise<PullNotes> {
  try {
    const pull = await access.client.pullRequest(number);
    const opener = openerOf(pull.body);
    if (opener === work.runId) return { notes: await applySettings(access, number, work.policy) };
    return pull.isOpen ? await revise(access, pull, await newsOf(work, opener)) : {};
  } catch (error) {
    return { notes: [notUpdatedNote(error, access)] };
  }
}

export function notUpdatedNote(error: unknown, access: PullAccess): string {
  return noteOf(error, 'bring the pull request up to date', access);
}

/** The title and description that the agent of a run gave, if it gave them. */
export async function wordsOfRun({ journal, report }: Pick<EndedRun, 'journal' | 'report'>): Promise<Words> {
  const wording = (await recall(journal, 'work'))?.wording;
  const title = wording?.title && ((await recall(journal, 'commit'))?.title ?? plainTitle(wording.title));
  return { title, description: descriptionOf(wording, report), ...(report.trials && { isObserved: true }) };
}

async function newsOf(work: EndedRun, opener: string | undefined): Promise<News> {
  const { outcome, files } = work.report;
  if (outcome.kind !== 'pushed') return { ...(await wordsOfRun(work)), effect: 'none' };
  const check = checkOf(outcome.commit, work.report);
  if (work.restores) return { ...(await work.restores(opener)), check, effect: 'reverts' };
  if (outcome.merged && (files.total === 0 || MODES[work.mode].mergesBase)) return { check, effect: 'none' };
  return { ...(await wordsOfRun(work)), check, effect: 'changes' };
}

function checkOf(commit: string, { verification }: RunReport): News['check'] {
  return { commit, verdict: verdict(verification), detail: verification && checksLine(verification) };
}

/** A person's own pull request lacks Lathe's record, and so is never rewritten. */
async function revise({ client }: PullAccess, pull: PullRequest, news: News): Promise<PullNotes> {
  const revision = revisedPage(pull, news);
  const isOutdated = news.effect !== 'none' || news.title || news.description;
  if (!revision) return pull.author?.endsWith('[bot]') && isOutdated ? unmarkedNotes(news) : {};
  if (Object.keys(revision.edit).length > 0) await client.editPullRequest(pull.number, revision.edit);
  const { notes = [], proposed } = withheldNotes(revision.withheld);
  // With no commit to show, the result would say only that nothing changed.
  return { notes: [...(news.check ? [] : rewordedNotes(revision.edit)), ...notes], proposed };
}
