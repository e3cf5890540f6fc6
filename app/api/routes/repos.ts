import { z } from 'zod';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import { EvalDigest, EvalRecord } from '../../../lib/domain/outcome/evaluation.ts';
import { SkillDigest, SkillReport } from '../../../lib/domain/outcome/library.ts';
import { Marker } from '../../../lib/features/skills/proposals/repository.ts';
import { askWorker } from '../ask-worker.ts';
import type { Api, ApiContext } from '../context.ts';
import { listRepos, requireRepo } from '../repo-lookup.ts';
import { routesTagged } from '../route-options.ts';
import { envelope, envelopeOf, firstPage, Paging, pageOf } from '../schemas/common.ts';
import { Eval, EvalBrief } from '../schemas/evals.ts';
import { RepoSkill, RepoSkillBrief, SkillProposal, SkillQuery } from '../schemas/library.ts';
import { ByRepo, Repo } from '../schemas/repos.ts';
import { evalBriefOf, evalOf } from '../views/evals.ts';
import { skillBriefOf, skillOf } from '../views/library.ts';

const route = routesTagged('Skills and evals');

const OpenSubmission = Marker.extend({ branch: z.string(), pull: SkillProposal.shape.pull_request });

/** What Lathe has learned in a repository. All of it is on the control branch, which only a worker can read. */
export function repoRoutes(api: Api, context: ApiContext): void {
  api.get(
    '/api/repos',
    route(
      'viewer',
      'The repositories that have had a request, the latest first, and those of global skills',
      { responds: envelopeOf(z.array(Repo)) },
    ),
    async () => envelope(await listRepos(context)),
  );

  api.get(
    '/api/repos/:owner/:repo/skills',
    route('viewer', "A repository's skills, live and archived, with their state and use", {
      params: ByRepo,
      responds: envelopeOf(z.array(RepoSkillBrief)),
    }),
    async ({ params }) => {
      const call = { kind: 'skill-reports', repo: await requireRepo(context, params) } as const;
      return envelope((await askWorker(context, call, z.array(SkillDigest))).map(skillBriefOf));
    },
  );

  api.get(
    '/api/repos/:owner/:repo/skills/:name',
    route('viewer', 'A skill, with its manifest and its ledger', {
      params: ByRepo.extend({ name: z.string() }),
      querystring: SkillQuery,
      responds: envelopeOf(RepoSkill),
    }),
    async ({ params, query: { archived } }) => {
      const repo = await requireRepo(context, params);
      const call = { kind: 'skill-report', repo, name: params.name } as const;
      const namesakes = await askWorker(context, call, z.array(SkillReport));
      const live = namesakes.find(({ state }) => state !== 'archived');
      const old = namesakes.find(({ state }) => state === 'archived');
      const skill = archived ? { true: old, false: live }[archived] : (live ?? old);
      if (!skill) throw new Refusal('SKILL_NOT_FOUND', 'This repository has no such skill.');
      return envelope(skillOf(skill));
    },
  );

  api.get(
    '/api/repos/:owner/:repo/skill-proposals',
    route('viewer', "Lathe's open pull requests that change skills", {
      params: ByRepo,
      responds: envelopeOf(z.array(SkillProposal)),
    }),
    async ({ params }) => {
      const call = { kind: 'open-offers', repo: await requireRepo(context, params) } as const;
      const submissions = await askWorker(context, call, z.array(OpenSubmission));
      return envelope(
        submissions.map(({ branch, pull, gists }) => ({ branch, pull_request: pull, changes: gists })),
      );
    },
  );

  api.get(
    '/api/repos/:owner/:repo/evals',
    route('viewer', "A repository's recorded evals, newest first", {
      params: ByRepo,
      querystring: Paging,
      responds: pageOf(EvalBrief),
    }),
    async ({ params, query: { limit, cursor } }) => {
      const repo = await requireRepo(context, params);
      const call = { kind: 'evals', repo, after: cursor, limit: limit + 1 } as const;
      const found = await askWorker(context, call, z.array(EvalDigest));
      return firstPage(found.map(evalBriefOf), limit);
    },
  );

  api.get(
    '/api/repos/:owner/:repo/evals/:id',
    route('viewer', "An eval, with each fixture's trials", {
      params: ByRepo.extend({ id: z.string() }),
      responds: envelopeOf(Eval),
    }),
    async ({ params }) => {
      const call = { kind: 'eval', repo: await requireRepo(context, params), id: params.id } as const;
      const record = await askWorker(context, call, EvalRecord.nullable());
      if (!record) throw new Refusal('EVAL_NOT_FOUND', 'This repository has no record of such an eval.');
      return envelope(evalOf(record));
    },
  );
}
