import { join } from 'node:path';
import type { CommandResult, SetupReport } from '../../domain/outcome/commands.ts';
import type { ToolUse } from '../../domain/outcome/tools.ts';
import { type CheckRun, inPlaceOfChecks } from '../../domain/test-results/results.ts';
import { mergeBase, treeOf } from '../../infra/git/objects.ts';
import type { Sandbox, SandboxProvider } from '../../infra/sandbox/sandbox.ts';
import { sha256 } from '../../util/digest.ts';
import type { Release } from '../../util/folder-lock.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Check } from '../checks/check.ts';
import { prepareReporting } from '../checks/reporting.ts';
import { runChecks } from '../checks/run-checks.ts';
import type { DependencyEnv } from '../runners/agent.ts';
import type { Services } from '../services/services.ts';
import { ServerTrials } from '../services/trials.ts';
import { programNamed } from '../toolchains/programs.ts';
import { ToolchainStore } from '../toolchains/store.ts';
import { identityOf, type MissingTool, missingIn, usesOf } from '../toolchains/toolchain.ts';
import { programsIn } from '../toolchains/wants.ts';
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
import { partByTools } from './unready.ts';

/** A commit's installed dependencies, ready to be copied into a sandbox. */
export interface Dependencies {
  /** Not redacted yet. */
  report: SetupReport;
  /** `network.allow`, and the hosts that the default branch's setup used. */
  allowedHosts: string[];
  /** Gitignore patterns of what setup leaves in a checkout. */
  artifacts: string[];
  services: Services;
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
  /** By sandbox. They keep its installed programs on disk. */
  readonly #holds = new Map<string, Release>();

  constructor({ folder, sandboxes, settings }: ManagerOptions) {
    const scratch = new ScratchSandboxes(join(folder, 'benches'), sandboxes);
    this.#context = {
      settings,
      scratch,
      trials: new ServerTrials(scratch),
      cache: new Cache(join(folder, 'cache'), settings.setup.cacheBytes),
      store: new ToolchainStore(settings.toolchains.folder, settings.toolchains.cacheBytes),
      bundled: new Map(),
      locks: new KeyedMutex(),
    };
    this.#baselines = new Baselines(join(folder, 'baselines'));
  }

  /** Gets the head's programs and servers, and these too. Gives those that the run needs and cannot have. Runs no code of the repository's. */
  missingTools(codebase: Codebase, programs: string[]): Promise<MissingTool[]> {
    return this.#holding(codebase, programs, async (resolver) => {
      const { installPlan } = await resolver.setupOf(codebase.headSha);
      const needed = [...new Set([...installPlan.tools, ...programs])];
      const toolchain = await resolver.toolchainOf(codebase.headSha);
      const unknown = needed.filter(
        (name) => !programNamed(name) && !Object.hasOwn(codebase.policy.tools, name),
      );
      const paths = await resolver.toolchains.onWorker(unknown);
      return [
        ...missingIn(partByTools(codebase.policy, installPlan.projects, toolchain).needed, needed),
        ...missingIn((await resolver.services.provide()).toolchain),
        ...unknown.flatMap((what, index) => (paths[index] ? [] : { what })),
      ];
    });
  }

  /** The same, with what became of each of the head's programs. */
  toolsOf(codebase: Codebase, programs: string[]): Promise<{ missing: MissingTool[]; tools: ToolUse[] }> {
    return this.#holding(codebase, programs, async (resolver) => ({
      missing: await this.missingTools(codebase, programs),
      tools: usesOf(await resolver.toolchainOf(codebase.headSha)),
    }));
  }

  /** Installs a commit's dependencies, or finds them in the cache. `sandbox` is where they are to be used. */
  async provide(codebase: Codebase, commit: string, sandbox: Sandbox): Promise<Dependencies> {
    const resolver = this.#resolverOf(codebase);
    const earlier = this.#holds.get(sandbox.id);
    this.#holds.set(sandbox.id, resolver.toolchains.hold());
    const resolved = await resolver.resolve(commit, sandbox).finally(earlier);
    const { commitSetup, toolchain, services, report, allowedHosts, lease } = resolved;
    const forgotten = this.#awaitingCopy.get(sandbox.id);
    this.#awaitingCopy.set(sandbox.id, lease);
    await forgotten?.release();
    async function copyIn(): Promise<void> {
      await sandbox.writeFiles('home', commitSetup.installPlan.homeFiles);
      if (lease) await markingAsSetup(sandbox, () => copyFromCache(codebase, lease, sandbox));
    }
    const site = { sandbox, installPlan: commitSetup.installPlan, toolchain, services };
    return {
      report,
      allowedHosts,
      services,
      artifacts: matchingNoTracked(artifactsOf(resolved), commitSetup.tracked),
      dependencyEnv: { ...commandEnvOf(this.#context, codebase, site), copyIn },
    };
  }

  /** In a fresh checkout with untouched dependencies, up to the first that fails. If setup fails, none runs. Not redacted yet. */
  run(
    codebase: Codebase,
    commit: string,
    lines: string[],
  ): Promise<AfterSetup<{ results: CommandResult[] }>> {
    return this.#holding(codebase, programsIn(lines), () =>
      this.#inFreshSandbox(codebase, commit, async (shell) => ({ results: await runLines(shell, lines) })),
    );
  }

  /** The same, and reads which tests ran. It goes on after a check that only found no test. */
  check(
    codebase: Codebase,
    commit: string,
    checks: Check[],
    { timeoutMs = codebase.timeoutMs, goesOnAfterFailure = false } = {},
  ): Promise<CheckRun> {
    return this.#holding(codebase, programsOf(checks), async () => {
      const checked = await this.#inFreshSandbox(codebase, commit, async (shell, { unready = [] }) => {
        const ready = checks.filter(({ project }) => !unready.some((each) => each.project === project));
        const { results } = await runChecks({ ...shell, timeoutMs }, ready, { goesOnAfterFailure });
        return { results: [...unready.map(inPlaceOfChecks), ...results] };
      });
      // A tree that is pushed is the next run's head.
      if (codebase.trunkSha && checked.results.length === checks.length)
        await this.#baselines.keep(await this.#baselineKey(codebase, commit, checks), checked);
      return checked;
    });
  }

  /** How all the checks go on a commit, without their output. They run once for each tree. */
  baseline(codebase: Codebase, commit: string, checks: Check[]): Promise<CheckRun> {
    return this.#holding(codebase, programsOf(checks), async () => {
      const key = await this.#baselineKey(codebase, commit, checks);
      const findOrRun = async (): Promise<CheckRun> =>
        (await this.#baselines.find(key)) ??
        this.check(codebase, commit, checks, { goesOnAfterFailure: true });
      return this.#context.locks.take(key, codebase.signal, findOrRun);
    });
  }

  /** `network.allow`, and the hosts that the setups so far have used. */
  allowedHosts(codebase: Codebase): Promise<string[]> {
    return this.#resolverOf(codebase).allowedHosts();
  }

  /** For a sandbox whose work is over, and may have ended before it copied its dependencies in. With `staysWarm`, it keeps its programs. */
  async releaseLease({ id }: Sandbox, { staysWarm = false } = {}): Promise<void> {
    await this.#awaitingCopy.get(id)?.release();
    this.#awaitingCopy.delete(id);
    if (staysWarm) return;
    const release = this.#holds.get(id);
    this.#holds.delete(id);
    await release?.();
  }

  /** Deletes the cached setups and toolchains that no run is using. */
  async emptyCache(): Promise<void> {
    await this.#context.cache.trim(0);
    await this.#context.store.trim(0);
  }

  /** Keeps the run's installed programs on disk meanwhile. From now on they include `programs`. */
  async #holding<T>(
    codebase: Codebase,
    programs: string[],
    work: (resolver: SetupResolver) => Promise<T>,
  ): Promise<T> {
    const resolver = this.#resolverOf(codebase);
    for (const name of programs) resolver.alsoWanted.add(name);
    const release = resolver.toolchains.hold();
    return work(resolver).finally(release);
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
    work: (shell: Shell, setup: SetupReport) => Promise<T>,
  ): Promise<AfterSetup<T>> {
    return this.#context.scratch.use(async (sandbox) => {
      // A repository's own commands may build its source, and another tree's build would prove nothing.
      const isOwn = codebase.policy.setup !== 'auto';
      const resolved = await this.#resolverOf(codebase).resolve(commit, sandbox, { isOwn });
      const { commitSetup, toolchain, services, report, allowedHosts, lease } = resolved;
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
      const place = {
        sandbox,
        installPlan: commitSetup.installPlan,
        toolchain,
        services,
        allow: allowedHosts,
      };
      return {
        setup: report,
        ...(await withShell(this.#context, codebase, place, (shell) => work(shell, report))),
      };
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
      [policy.setup, policy.network, settings.setup.env, (await resolver.services.provide()).identity],
      [
        identityOf(await resolver.toolchainOf(commit)),
        await resolver.toolchains.onWorker(installPlan.mayCall),
      ],
      codebase.secrets?.revision,
      ...(await contentState(codebase, commit)),
    ];
    return sha256(JSON.stringify(facts));
  }
}

function programsOf(checks: Check[]): string[] {
  return programsIn(checks.map(({ run }) => run));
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
