import { join } from 'node:path';
import type { SetupReport } from '../../domain/outcome/commands.ts';
import type { CheckRun } from '../../domain/test-results/results.ts';
import { treeOf } from '../../infra/git/objects.ts';
import type { Sandbox, SandboxProvider } from '../../infra/sandbox/sandbox.ts';
import { sha256 } from '../../util/digest.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Check } from '../harness/checks.ts';
import { hideLeftovers, markingAsSetup, sparingTracked } from '../workspace/build-artifacts.ts';
import { ArchiveFailure, unpack } from './archives.ts';
import { BASELINE_FORMAT, Baselines } from './baselines.ts';
import { Cache, type CacheLease } from './cache.ts';
import { runChecks } from './checks.ts';
import type { CheckOptions, Dependencies, DependencyManager, Project } from './dependency-manager.ts';
import { checkOut, type InstallResources, surroundingsOf, withShell } from './install.ts';
import { prepareReporting } from './reporting.ts';
import { ScratchSandboxes } from './scratch-sandboxes.ts';
import { runLines, type Shell } from './shell.ts';
import { Supplier } from './supplier.ts';

export interface ManagerOptions extends Pick<InstallResources, 'settings'> {
  sandboxes: SandboxProvider;
  /** For this workshop alone. */
  folder: string;
}

/** A run is known by its `Project` object: the calls of one run should all be given the same. */
export function openDependencyManager({ folder, sandboxes, settings }: ManagerOptions): DependencyManager {
  const resources: InstallResources = {
    settings,
    scratch: new ScratchSandboxes(join(folder, 'benches'), sandboxes),
    cache: new Cache(join(folder, 'cache'), settings.setup.cacheBytes),
    locks: new KeyedMutex(),
  };
  const baselines = new Baselines(join(folder, 'baselines'));
  const suppliers = new WeakMap<Project, Supplier>();
  /** By sandbox. A run may end before it copies in, and then the next one there returns the lease. */
  const awaitingCopy = new Map<string, CacheLease | undefined>();

  function supplierOf(project: Project): Supplier {
    project.signal.throwIfAborted();
    const supplier = suppliers.get(project) ?? new Supplier(resources, project);
    suppliers.set(project, supplier);
    return supplier;
  }

  async function missingTools(project: Project, programs: string[]): Promise<string[]> {
    const supplier = supplierOf(project);
    const { installPlan } = await supplier.survey(project.headSha);
    const names = [...new Set([...installPlan.tools, ...programs])];
    const versions = await supplier.versionsOf(names);
    return names.filter((_, index) => !versions[index]);
  }

  async function provide(project: Project, commit: string, sandbox: Sandbox): Promise<Dependencies> {
    const { survey, report, allowedHosts, lease } = await supplierOf(project).supply(commit, sandbox);
    const forgotten = awaitingCopy.get(sandbox.id);
    awaitingCopy.set(sandbox.id, lease);
    await forgotten?.release();
    const leftovers = sparingTracked(
      [...survey.installPlan.leftovers, ...(lease?.leftovers ?? [])],
      survey.tracked,
    );
    async function copyIn(): Promise<void> {
      if (lease) await markingAsSetup(sandbox, () => deliver(project, lease, sandbox));
    }
    return {
      report,
      allowedHosts,
      leftovers,
      dependencyEnv: { ...surroundingsOf(resources, survey.installPlan, sandbox), copyIn },
    };
  }

  /** Makes a fresh checkout with untouched dependencies. If setup fails, there is no `work` to do. */
  function inFreshSandbox<T>(
    project: Project,
    commit: string,
    work: (shell: Shell) => Promise<T>,
  ): Promise<{ setup: SetupReport; results: [] } | ({ setup: SetupReport } & T)> {
    return resources.scratch.use(async (sandbox) => {
      // A repository's own commands may build its source, and another tree's build would prove nothing.
      const isOwn = project.policy.setup !== 'auto';
      const { survey, report, allowedHosts, lease } = await supplierOf(project).supply(commit, sandbox, {
        isOwn,
      });
      if (report.status === 'failed') return { setup: report, results: [] };
      try {
        await checkOut(project, sandbox, commit);
        await prepareReporting(sandbox);
        await hideLeftovers(sandbox, [...survey.installPlan.leftovers, ...(lease?.leftovers ?? [])]);
        if (lease) await deliver(project, lease, sandbox);
      } finally {
        await lease?.release();
      }
      const place = { sandbox, installPlan: survey.installPlan, allow: allowedHosts };
      return { setup: report, ...(await withShell(resources, project, place, work)) };
    });
  }

  function run(project: Project, commit: string, commands: string[]): ReturnType<DependencyManager['run']> {
    return inFreshSandbox(project, commit, async (shell) => ({
      results: await runLines(shell, commands),
    }));
  }

  async function check(
    project: Project,
    commit: string,
    checks: Check[],
    { timeoutMs = project.timeoutMs, goesOnAfterFailure = false }: CheckOptions = {},
  ): Promise<CheckRun> {
    const checked = await inFreshSandbox(project, commit, (shell) =>
      runChecks({ ...shell, timeoutMs }, checks, { goesOnAfterFailure }),
    );
    // A tree that is pushed is the next run's head.
    if (checked.results.length === checks.length)
      await baselines.keep(await baselineKey(project, commit, checks), checked);
    return checked;
  }

  async function baseline(project: Project, commit: string, checks: Check[]): Promise<CheckRun> {
    const key = await baselineKey(project, commit, checks);
    return resources.locks.take(
      key,
      project.signal,
      async () => (await baselines.find(key)) ?? check(project, commit, checks, { goesOnAfterFailure: true }),
    );
  }

  async function baselineKey(project: Project, commit: string, checks: Check[]): Promise<string> {
    const { mirror, policy } = project;
    const supplier = supplierOf(project);
    const { installPlan } = await supplier.survey(commit);
    const facts = [
      [BASELINE_FORMAT, mirror.path, await treeOf(mirror, commit), checks],
      [policy.setup, policy.network, settings.setup.env, await supplier.versionsOf(installPlan.toolchain)],
    ];
    return sha256(JSON.stringify(facts));
  }

  async function releaseLease({ id }: Sandbox): Promise<void> {
    await awaitingCopy.get(id)?.release();
    awaitingCopy.delete(id);
  }

  return {
    missingTools,
    provide,
    run,
    check,
    baseline,
    releaseLease,
    emptyCache: () => resources.cache.trim(0),
  };
}

async function deliver({ signal }: Project, lease: CacheLease, sandbox: Sandbox): Promise<void> {
  try {
    await unpack({ sandbox, signal }, lease.folder, lease.places);
  } catch (error) {
    // The next try installs afresh.
    if (!signal.aborted) lease.discard();
    throw error instanceof ArchiveFailure
      ? new Error(`The dependencies could not be copied in: ${error.message}`)
      : error;
  } finally {
    await lease.release();
  }
}
