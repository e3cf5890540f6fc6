import { Refusal } from '../../../domain/intent/refusal.ts';
import { digestOfEval, type EvalDigest, type EvalRecord } from '../../../domain/outcome/evaluation.ts';
import { SkillDigest, type SkillReport } from '../../../domain/outcome/library.ts';
import type { RepositoryRef } from '../../../infra/github/github.ts';
import type { SkillQuery } from '../../../infra/queue/jobs.ts';
import type { Context } from '../../../requests/context.ts';
import { locateRepository } from '../../../requests/create/direct-task.ts';
import { readPolicy } from '../../../requests/read-policy.ts';
import { readSkills } from '../../../task/harness/skills.ts';
import { UserError } from '../../../util/user-error.ts';
import { readRecords } from '../../eval/archive.ts';
import type { SkillRepository } from '../proposals/repository.ts';
import { reportSkills } from '../usage/report.ts';
import { isGlobalHome } from './global-skills.ts';
import { withSkillRepository } from './skill-repositories.ts';

interface Opened extends SkillRepository {
  repository: RepositoryRef;
  tip: string;
}

/** Reads a repository's control branch for the API. Where there is none yet, every list is empty. */
export async function answerSkillQuery(context: Context, query: SkillQuery): Promise<unknown> {
  const listed = <T>(read: (opened: Opened) => Promise<T[]>): Promise<T[]> =>
    listFrom(context, query.repo, read);
  const reports = (): Promise<SkillReport[]> => listed((opened) => reportsOf(context, opened));
  const records = (): Promise<EvalRecord[]> => listed(({ mirror, tip }) => readRecords(mirror, tip));
  switch (query.kind) {
    case 'skills':
      return listed(({ mirror, tip }) => readSkills(mirror, tip));
    case 'skill-reports':
      return (await reports()).map((report) => SkillDigest.parse(report));
    case 'skill-report':
      return (await reports()).filter(({ name }) => name === query.name);
    case 'open-offers':
      return (await listed((opened) => opened.submissions())).filter(({ state }) => state === 'open');
    case 'evals':
      return digestsOf(await records(), query);
    case 'eval':
      return (await records()).find(({ id }) => id === query.id) ?? null;
  }
}

async function listFrom<T>(
  context: Context,
  repo: string,
  read: (opened: Opened) => Promise<T[]>,
): Promise<T[]> {
  const repository = await locateRepository(context, repo);
  const client = context.github.repository(repository);
  const found = await readPolicy(client, context.settings);
  if ('problem' in found) throw new UserError(found.problem);
  const { branch } = found.policy.archive;
  const tip = await client.branchHead(branch);
  if (!tip) return [];
  const { cloneUrl } = await client.describe();
  return withSkillRepository(context, { repository, cloneUrl, branch }, async (skillRepository) => {
    await skillRepository.mirror.obtain(tip, `refs/heads/${branch}`);
    return read({ ...skillRepository, repository, tip });
  });
}

async function reportsOf(
  { settings, store }: Context,
  { repository, mirror, tip }: Opened,
): Promise<SkillReport[]> {
  const { layers } = settings.learning;
  return isGlobalHome(settings, repository)
    ? reportSkills(mirror, tip, layers.global, await store.lessons.pooledUses(repository.id))
    : reportSkills(mirror, tip, layers.project);
}

function digestsOf(records: EvalRecord[], { after, limit }: { after?: string; limit: number }): EvalDigest[] {
  // A person can copy a record's folder. Going by the last of that id, paging still ends.
  const from = records.findLastIndex(({ id }) => id === after) + 1;
  if (after !== undefined && from === 0)
    throw new Refusal('INVALID_FIELD', 'cursor: must be the next_cursor of an earlier page of this list.');
  return records.slice(from, from + limit).map(digestOfEval);
}
