import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { z } from 'zod';
import type { Outcome } from '../../domain/outcome/outcome.ts';
import type { KeptProposal } from '../../domain/outcome/proposal.ts';
import { type Offer, Offered, type SkillRepository } from '../../features/skills/offers.ts';
import { promote } from '../../features/skills/promoter.ts';
import { skillRepositoryOnGitHub } from '../../features/skills/use-cases/skill-repositories.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import { readLibrary } from '../../task/harness/skills.ts';
import { ignoreMissing } from '../../util/files.ts';
import { entriesIn } from '../../util/json.ts';
import { mayShareUnpublished } from '../clone/mirror.ts';
import { isForeseen, type LocalProject } from '../project.ts';
import type { SavedRun } from '../runs/saved-runs.ts';
import { forgetLessons } from './lessons.ts';

const OFFERS = 'offers.jsonl';
const LocalOffer = Offered.extend({ branch: z.string(), commit: z.string() });

export async function concludeLocally(
  { project, mirror, signal }: { project: LocalProject; mirror: Mirror; signal: AbortSignal },
  { task, learning }: SavedRun,
  proposals: KeptProposal[],
): Promise<Outcome> {
  const { episodes = [], handouts: contextFiles = {}, isPersonal = false } = learning ?? {};
  const outcome = await promote(proposals, {
    ...{ by: task.runId, episodes, contextFiles, trunkSha: task.source.trunk.sha },
    project: await localSkillRepository(project, mirror, isPersonal),
    veto: async () => (signal.aborted ? { kind: 'canceled' } : undefined),
  });
  if (outcome.kind !== 'reflected') return outcome;
  // What kept a whole set from being offered may be gone next time.
  if (outcome.faults.length === 0) await forgetLessons(project.clone, episodes);
  if (!isPersonal) return outcome;
  // A fault can quote the conversation, so the terminal gets it, and the archive only the check's name.
  for (const { name, faults } of outcome.proposals)
    for (const fault of faults) project.reporter.note(`${name}: ${fault}`);
  const checkOf = (fault: string): string => fault.replace(/:.*/s, '');
  return {
    ...outcome,
    proposals: outcome.proposals.map((each) => ({ ...each, faults: each.faults.map(checkOf) })),
  };
}

/**
 * Pull requests, if origin is on GitHub and has the control branch, and else local branches. A skill quotes runs
 * that may be unpublished, and a quotation from a person's own conversation goes only to a private origin.
 */
export async function localSkillRepository(
  project: LocalProject,
  mirror: Mirror,
  isPersonal: boolean,
): Promise<SkillRepository> {
  const { clone, control, origin } = project;
  const place = { branch: control.branch, author: await clone.author() };
  const local: SkillRepository = {
    ...place,
    mirror,
    offers: () => localOffers(project),
    async offer({ by, gists, branch, commit }) {
      await mkdir(clone.statePath(), { recursive: true });
      await appendFile(clone.statePath(OFFERS), `${JSON.stringify({ by, gists, branch, commit })}\n`);
      return undefined;
    },
  };
  const access = await origin
    ?.access()
    .catch((fault: unknown) => (isForeseen(fault) ? undefined : Promise.reject(fault)));
  if (!access || !(await control.sharedTip())) return local;
  const { client, repository } = access;
  const remote = skillRepositoryOnGitHub(client, {
    ...place,
    mirror: mirror.via({ url: repository.cloneUrl, token: client.mintGitToken }),
  });
  const offers = async (): Promise<Offer[]> => [...(await remote.offers()), ...(await local.offers())];
  const mayLeave = (await mayShareUnpublished(project)) && (repository.isPrivate || !isPersonal);
  return { ...(mayLeave ? remote : local), offers };
}

/** A branch that was deleted, and whose ledger lines are not on the control branch, was declined. */
async function localOffers({ clone, control }: LocalProject): Promise<Offer[]> {
  const lines = await readFile(clone.statePath(OFFERS), 'utf8').catch(ignoreMissing);
  const made = entriesIn(lines ?? '', LocalOffer).reverse();
  const library = made.length > 0 ? await readLibrary(clone.gitDir, await control.tip()) : [];
  const merged = new Set(library.flatMap(({ ledger }) => ledger.map(({ by }) => by)));
  return Promise.all(
    made.map(async (offer): Promise<Offer> => {
      const isThere =
        made.find(({ branch }) => branch === offer.branch) === offer &&
        (await clone.branchHead(offer.branch));
      return { ...offer, state: merged.has(offer.by) ? 'merged' : isThere ? 'open' : 'declined' };
    }),
  );
}
