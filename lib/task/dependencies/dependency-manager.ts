import { join } from 'node:path';
import type { CommandResult, SetupReport } from '../../domain/outcome/commands.ts';
import type { CheckRun } from '../../domain/test-results/results.ts';
import { mergeBase, treeOf } from '../../infra/git/objects.ts';
import type { Sandbox, SandboxProvider } from '../../infra/sandbox/sandbox.ts';
import { sha256 } from '../../util/digest.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Check } from '../checks/check.ts';
import { prepareReporting } from '../checks/reporting.ts';
import { runChecks } from '../checks/run-checks.ts';
import type { DependencyEnv } from '../runners/agent.ts';
import { hideArtifacts, markingAsSetup, matchingNoTracked } from '../workspace/build-artifacts.ts';
import { ArchiveFailure, unpack } from './archives.ts';
import { BASELINE_FORMAT, Baselines } from './baselines.ts';
import { Cache, type CacheLease } from './cache.ts';
import type { Codebase } from './codebase.ts';
import { contentState } from './content.ts';
import { checkOut, commandEnvOf, type InstallContext, withShell } from './install.ts';
import { ScratchSandboxes } from './scratch-sandboxes.ts';
import { type ResolvedSetup, SetupResolver } from './setup-resolver.ts';
import { runLines, type Shell } from './shell.ts';

/** A commit's installed dependencies, ready to be copied into a sandbox. */
export interface Dependencies {
  /** Not redacted yet. */
  report: SetupReport;
  /** `network.allow`, and the hosts that the default branch's setup used. */
  allowedHosts: string[];
  /** Gitignore patterns of what setup leaves in a checkout. */
  artifacts: string[];
  dependencyEnv: DependencyEnv;
}

/** If setup fails, nothing is run. */
type AfterSetup<T> = { setup: SetupReport } & (T | { results: [] });

interface ManagerOptions extends Pick<InstallContext, 'settings'> {
  sandboxes: SandboxProvider;
  /** For this manager alone. */
  folder: string;
}

/**
 * Runs a project's own commands, in sandboxes that no agent has touched. Once aborted, it throws the signal's reason.
 * A run is known by its `Codebase` object: the calls of one run should all be given the same.
 */
export class DependencyManager {
  readonly #context: InstallContext;
  readonly #baselines: Baselines;
  readonly #resolvers = new WeakMap<Codebase, SetupResolver>();
  /** By sandbox. If a run ends before it copies in, the next one there releases its lease. */
  readonly #awaitingCopy = new Map<string, CacheLease | undefined>();

  constructor({ folder, sandboxes, settings }: ManagerOptions) {
    this.#context = {
      settings,
      scratch: new ScratchSandboxes(join(folder, 'benches'), sandboxes),
      cache: new Cache(join(folder, 'cache'), settings.setup.cacheBytes),
      locks: new KeyedMutex(),
    };
    this.#baselines = new Baselines(join(folder, 'baselines'));
  }

  /** Those of the programs, and of the ones that the head's setup needs, that the sandbox lacks. Runs no code of the repository's. */
  async missingTools(codebase: Codebase, programs: string[]): Promise<string[]> {
    const resolver = this.#resolverOf(codebase);
    const { installPlan } = await resolver.setupOf(codebase.headSha);
    const names = [...new Set([...installPlan.tools, ...programs])];
    const versions = await resolver.versionsOf(names);
    return names.filter((_, index) => !versions[index]);
  }

  /** Installs a commit's dependencies, or finds them in the cache. `sandbox` is where they are to be used. */
  async provide(codebase: Codebase, commit: string, sandbox: Sandbox): Promise<Dependencies> {
    const resolved = await this.#resolverOf(codebase).resolve(commit, sandbox);
    const { commitSetup, report, allowedHosts, lease } = resolved;
    const forgotten = this.#awaitingCopy.get(sandbox.id);
    this.#awaitingCopy.set(sandbox.id, lease);
    await forgotten?.release();
    async function copyIn(): Promise<void> {
      await sandbox.writeFiles('home', commitSetup.installPlan.homeFiles);
      if (lease) await markingAsSetup(sandbox, () => copyFromCache(codebase, lease, sandbox));
    }
    return {
      report,
      allowedHosts,
      artifacts: matchingNoTracked(artifactsOf(resolved), commitSetup.tracked),
      dependencyEnv: { ...commandEnvOf(this.#context, codebase, commitSetup.installPlan, sandbox), copyIn },
    };
  }

  /** In a fresh checkout with untouched dependencies, up to the first that fails. If setup fails, none runs. Not redacted yet. */
  run(
    codebase: Codebase,
    commit: string,
    lines: string[],
  ): Promise<AfterSetup<{ results: CommandResult[] }>> {
    return this.#inFreshSandbox(codebase, commit, async (shell) => ({
      results: await runLines(shell, lines),
    }));
  }

  /** The same, and reads which tests ran. It goes on after a check that only found no test. */
  async check(
    codebase: Codebase,
    commit: string,
    checks: Check[],
    { timeoutMs = codebase.timeoutMs, goesOnAfterFailure = false } = {},
  ): Promise<CheckRun> {
    const checked = await this.#inFreshSandbox(codebase, commit, (shell) =>
      runChecks({ ...shell, timeoutMs }, checks, { goesOnAfterFailure }),
    );
    // A tree that is pushed is the next run's head.
    if (codebase.trunkSha && checked.results.length === checks.length)
      await this.#baselines.keep(await this.#baselineKey(codebase, commit, checks), checked);
    return checked;
  }

  /** How all the checks go on a commit, without their output. They run once for each tree. */
  async baseline(codebase: Codebase, commit: string, checks: Check[]): Promise<CheckRun> {
    const key = await this.#baselineKey(codebase, commit, checks);
    const findOrRun = async (): Promise<CheckRun> =>
      (await this.#baselines.find(key)) ?? this.check(codebase, commit, checks, { goesOnAfterFailure: true });
    return this.#context.locks.take(key, codebase.signal, findOrRun);
  }

  /** For a sandbox whose work is over, and may have ended before it copied its dependencies in. */
  async releaseLease({ id }: Sandbox): Promise<void> {
    await this.#awaitingCopy.get(id)?.release();
    this.#awaitingCopy.delete(id);
  }

  /** Deletes the cached setups that no run is using. */
  emptyCache(): Promise<void> {
    return this.#context.cache.trim(0);
  }

  #resolverOf(codebase: Codebase): SetupResolver {
    codebase.signal.throwIfAborted();
    const resolver = this.#resolvers.get(codebase) ?? new SetupResolver(this.#context, codebase);
    this.#resolvers.set(codebase, resolver);
    return resolver;
  }

  #inFreshSandbox<T>(
    codebase: Codebase,
    commit: string,
    work: (shell: Shell) => Promise<T>,
  ): Promise<AfterSetup<T>> {
    return this.#context.scratch.use(async (sandbox) => {
      // A repository's own commands may build its source, and another tree's build would prove nothing.
      const isOwn = codebase.policy.setup !== 'auto';
      const resolved = await this.#resolverOf(codebase).resolve(commit, sandbox, { isOwn });
      const { commitSetup, report, allowedHosts, lease } = resolved;
      if (report.status === 'failed') return { setup: report, results: [] };
      try {
        await checkOut(codebase, sandbox, commit);
        await prepareReporting(sandbox);
        await sandbox.writeFiles('home', commitSetup.installPlan.homeFiles);
        await hideArtifacts(sandbox, artifactsOf(resolved));
        if (lease) await copyFromCache(codebase, lease, sandbox);
      } finally {
        await lease?.release();
      }
      const place = { sandbox, installPlan: commitSetup.installPlan, allow: allowedHosts };
      return { setup: report, ...(await withShell(this.#context, codebase, place, work)) };
    });
  }

  async #baselineKey(codebase: Codebase, commit: string, checks: Check[]): Promise<string> {
    const { mirror, policy, refs } = codebase;
    const { settings } = this.#context;
    const resolver = this.#resolverOf(codebase);
    const { installPlan } = await resolver.setupOf(commit);
    const facts = [
      [BASELINE_FORMAT, mirror.path, await treeOf(mirror, commit), checks],
      // A check may read a version from the tags, or look only at what differs from the base.
      [refs?.tags, refs?.base && (await mergeBase(mirror, commit, refs.base.sha))],
      [policy.setup, policy.network, settings.setup.env, await resolver.versionsOf(installPlan.toolchain)],
      codebase.secrets?.revision,
      ...(await contentState(codebase, commit)),
    ];
    return sha256(JSON.stringify(facts));
  }
}

function artifactsOf({ commitSetup, lease }: ResolvedSetup): string[] {
  return [...commitSetup.installPlan.artifacts, ...(lease?.leftovers ?? [])];
}

async function copyFromCache({ signal }: Codebase, lease: CacheLease, sandbox: Sandbox): Promise<void> {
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
