import { join } from 'node:path';
import type { SetupReport } from '../../domain/outcome/commands.ts';
import type { CheckRun } from '../../domain/test-results/results.ts';
import { treeOf } from '../../infra/git/objects.ts';
import type { Sandbox, SandboxProvider } from '../../infra/sandbox/sandbox.ts';
import { sha256 } from '../../util/digest.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Check } from '../harness/checks.ts';
import { hideArtifacts, markingAsSetup, matchingNoTracked } from '../workspace/build-artifacts.ts';
import { ArchiveFailure, unpack } from './archives.ts';
import { BASELINE_FORMAT, Baselines } from './baselines.ts';
import { Cache, type CacheLease } from './cache.ts';
import { runChecks } from './checks.ts';
import type { CheckOptions, Dependencies, DependencyManager, Project } from './dependency-manager.ts';
import { checkOut, commandEnvOf, type InstallContext, withShell } from './install.ts';
import { prepareReporting } from './reporting.ts';
import { ScratchSandboxes } from './scratch-sandboxes.ts';
import { SetupResolver } from './setup-resolver.ts';
import { runLines, type Shell } from './shell.ts';

export interface ManagerOptions extends Pick<InstallContext, 'settings'> {
  sandboxes: SandboxProvider;
  /** For this manager alone. */
  folder: string;
}

/** A run is known by its `Project` object: the calls of one run should all be given the same. */
export function openDependencyManager({ folder, sandboxes, settings }: ManagerOptions): DependencyManager {
  const context: InstallContext = {
    settings,
    scratch: new ScratchSandboxes(join(folder, 'benches'), sandboxes),
    cache: new Cache(join(folder, 'cache'), settings.setup.cacheBytes),
    locks: new KeyedMutex(),
  };
  const baselines = new Baselines(join(folder, 'baselines'));
  const resolvers = new WeakMap<Project, SetupResolver>();
  /** By sandbox. If a run ends before it copies in, the next one there releases its lease. */
  const awaitingCopy = new Map<string, CacheLease | undefined>();

  function resolverOf(project: Project): SetupResolver {
    project.signal.throwIfAborted();
    const resolver = resolvers.get(project) ?? new SetupResolver(context, project);
    resolvers.set(project, resolver);
    return resolver;
  }

  async function missingTools(project: Project, programs: string[]): Promise<string[]> {
    const resolver = resolverOf(project);
    const { installPlan } = await resolver.setupOf(project.headSha);
    const names = [...new Set([...installPlan.tools, ...programs])];
    const versions = await resolver.versionsOf(names);
    return names.filter((_, index) => !versions[index]);
  }

  async function provide(project: Project, commit: string, sandbox: Sandbox): Promise<Dependencies> {
    const { commitSetup, report, allowedHosts, lease } = await resolverOf(project).resolve(commit, sandbox);
    const forgotten = awaitingCopy.get(sandbox.id);
    awaitingCopy.set(sandbox.id, lease);
    await forgotten?.release();
    const artifacts = matchingNoTracked(
      [...commitSetup.installPlan.artifacts, ...(lease?.leftovers ?? [])],
      commitSetup.tracked,
    );
    async function copyIn(): Promise<void> {
      if (lease) await markingAsSetup(sandbox, () => copyFromCache(project, lease, sandbox));
    }
    return {
      report,
      allowedHosts,
      artifacts,
      dependencyEnv: { ...commandEnvOf(context, commitSetup.installPlan, sandbox), copyIn },
    };
  }

  /** Makes a fresh checkout with untouched dependencies. If setup fails, there is no `work` to do. */
  function inFreshSandbox<T>(
    project: Project,
    commit: string,
    work: (shell: Shell) => Promise<T>,
  ): Promise<{ setup: SetupReport; results: [] } | ({ setup: SetupReport } & T)> {
    return context.scratch.use(async (sandbox) => {
      // A repository's own commands may build its source, and another tree's build would prove nothing.
      const isOwn = project.policy.setup !== 'auto';
      const resolved = await resolverOf(project).resolve(commit, sandbox, { isOwn });
      const { commitSetup, report, allowedHosts, lease } = resolved;
      if (report.status === 'failed') return { setup: report, results: [] };
      try {
        await checkOut(project, sandbox, commit);
        await prepareReporting(sandbox);
        await hideArtifacts(sandbox, [...commitSetup.installPlan.artifacts, ...(lease?.leftovers ?? [])]);
        if (lease) await copyFromCache(project, lease, sandbox);
      } finally {
        await lease?.release();
      }
      const place = { sandbox, installPlan: commitSetup.installPlan, allow: allowedHosts };
      return { setup: report, ...(await withShell(context, project, place, work)) };
    });
  }

  function run(project: Project, commit: string, commands: string[]): ReturnType<DependencyManager['run']> {
    return inFreshSandbox(project, commit, async (shell) => ({ results: await runLines(shell, commands) }));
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
    return context.locks.take(
      key,
      project.signal,
      async () => (await baselines.find(key)) ?? check(project, commit, checks, { goesOnAfterFailure: true }),
    );
  }

  async function baselineKey(project: Project, commit: string, checks: Check[]): Promise<string> {
    const { mirror, policy } = project;
    const resolver = resolverOf(project);
    const { installPlan } = await resolver.setupOf(commit);
    const facts = [
      [BASELINE_FORMAT, mirror.path, await treeOf(mirror, commit), checks],
      [policy.setup, policy.network, settings.setup.env, await resolver.versionsOf(installPlan.toolchain)],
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
    emptyCache: () => context.cache.trim(0),
  };
}

async function copyFromCache({ signal }: Project, lease: CacheLease, sandbox: Sandbox): Promise<void> {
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
