import { join } from 'node:path';
import type { Box, Sandbox } from '../sandbox/sandbox.ts';
import { hideLeftovers, sparingTracked } from '../workspace/leftovers.ts';
import { ArchiveFailure, unpack } from './archives.ts';
import { Benches } from './benches.ts';
import { Cache, type Loan } from './cache.ts';
import { checkOut, runCommands, type Shop, surroundingsOf } from './install.ts';
import { Supplier } from './supplier.ts';
import { Turns } from './turns.ts';
import type { Dependencies, Project, Workshop } from './workshop.ts';

export interface WorkshopOptions extends Pick<Shop, 'sandbox' | 'settings'> {
  /** For this workshop alone. */
  folder: string;
}

/** A run is known by its `Project` object: the calls of one run should all be given the same. */
export function openWorkshop({ folder, sandbox, settings }: WorkshopOptions): Workshop {
  const shop: Shop = {
    sandbox,
    settings,
    benches: new Benches(join(folder, 'benches'), sandbox),
    cache: new Cache(join(folder, 'cache'), settings.setup.cacheBytes),
    turns: new Turns(),
  };
  const suppliers = new WeakMap<Project, Supplier>();
  /** By workspace. A run may end before it copies in, and then the next one in that box returns the loan. */
  const awaitingCopy = new Map<string, Loan | undefined>();

  function supplierOf(project: Project): Supplier {
    project.signal.throwIfAborted();
    const supplier = suppliers.get(project) ?? new Supplier(shop, project);
    suppliers.set(project, supplier);
    return supplier;
  }

  async function missingTools(project: Project, programs: string[]): Promise<string[]> {
    const supplier = supplierOf(project);
    const { recipe } = await supplier.survey(project.headSha);
    const names = [...new Set([...recipe.tools, ...programs])];
    const versions = await supplier.versionsOf(names);
    return names.filter((_, index) => !versions[index]);
  }

  async function provide(project: Project, commit: string, box: Box): Promise<Dependencies> {
    const { survey, report, allowedHosts, loan } = await supplierOf(project).supply(commit, box);
    const forgotten = awaitingCopy.get(box.workspace);
    awaitingCopy.set(box.workspace, loan);
    await forgotten?.release();
    const leftovers = sparingTracked(
      [...survey.recipe.leftovers, ...(loan?.leftovers ?? [])],
      survey.tracked,
    );
    async function copyIn(): Promise<void> {
      await hideLeftovers(box, leftovers);
      if (loan) await deliver(sandbox, project, loan, box);
    }
    return {
      report,
      allowedHosts,
      leftovers,
      equipment: { ...surroundingsOf(shop, survey.recipe, box), copyIn },
    };
  }

  function run(project: Project, commit: string, commands: string[]): ReturnType<Workshop['run']> {
    return shop.benches.use(project.mirror.objects, async (box) => {
      // A repository's own commands may build its source, and another tree's build would prove nothing.
      const isOwn = project.policy.setup !== 'auto';
      const { survey, report, allowedHosts, loan } = await supplierOf(project).supply(commit, box, { isOwn });
      if (report.status === 'failed') return { setup: report, results: [] };
      try {
        await checkOut(shop, project, box, commit);
        await hideLeftovers(box, [...survey.recipe.leftovers, ...(loan?.leftovers ?? [])]);
        if (loan) await deliver(sandbox, project, loan, box);
      } finally {
        await loan?.release();
      }
      const place = { box, recipe: survey.recipe, allow: allowedHosts };
      return { setup: report, results: await runCommands(shop, project, place, commands) };
    });
  }

  async function returnLoan(folders: string[]): Promise<void> {
    for (const folder of folders) {
      await awaitingCopy.get(folder)?.release();
      awaitingCopy.delete(folder);
    }
  }

  return { missingTools, provide, run, returnLoan, emptyCache: () => shop.cache.trim(0) };
}

async function deliver(sandbox: Sandbox, { signal }: Project, loan: Loan, box: Box): Promise<void> {
  try {
    await unpack({ sandbox, box, signal }, loan.folder, loan.places);
  } catch (error) {
    // The next try installs afresh.
    if (!signal.aborted) loan.discard();
    throw error instanceof ArchiveFailure
      ? new Error(`The dependencies could not be copied in: ${error.message}`)
      : error;
  } finally {
    await loan.release();
  }
}
