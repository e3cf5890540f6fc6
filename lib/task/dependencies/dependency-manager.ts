import { join } from 'node:path';
import type { CommandResult, SetupReport } from '../../domain/outcome/commands.ts';
import type { ToolUse } from '../../domain/outcome/tools.ts';
import { type CheckRun, inPlaceOfChecks } from '../../domain/test-results/results.ts';
import type { Sandbox, SandboxProvider } from '../../infra/sandbox/sandbox.ts';
import { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Check } from '../checks/check.ts';
import { runChecks } from '../checks/run-checks.ts';
import type { DependencyEnv } from '../runners/agent.ts';
import type { Services } from '../services/services.ts';
import { ServerTrials } from '../services/trials.ts';
import { ToolchainStore } from '../toolchains/store.ts';
import { type MissingTool, usesOf } from '../toolchains/toolchain.ts';
import { programsIn } from '../toolchains/wants.ts';
import { matchingNoTracked } from '../workspace/build-artifacts.ts';
import { Baselines } from './baselines.ts';
import { Cache } from './cache.ts';
import type { Codebase } from './codebase.ts';
import { commandEnvOf, prepareWrapper, withShell } from './command-env.ts';
import { artifactsOf, checkOutForChecks, copyInForAgent } from './copy-in.ts';
import type { InstallContext } from './install.ts';
import { baselineKey } from './run/cache-keys.ts';
import { openRun } from './run/open-run.ts';
import { type Run, resolveSetup } from './run/setup-resolver.ts';
import { SandboxHolds } from './sandbox-holds.ts';
import { ScratchSandboxes } from './scratch-sandboxes.ts';
import { runLines, type Shell } from './shell.ts';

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
  readonly #runs = new WeakMap<Codebase, Run>();
  /** Setups that are yet to be copied in. If a run ends before that, the next one in its sandbox releases it. */
  readonly #heldSetups = new SandboxHolds();
  readonly #heldPrograms = new SandboxHolds();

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
    return this.#withPrograms(codebase, programs, ({ prerequisites }) => prerequisites.missing(programs));
  }

  /** The same, with what became of each of the head's programs. */
  toolsOf(codebase: Codebase, programs: string[]): Promise<{ missing: MissingTool[]; tools: ToolUse[] }> {
    return this.#withPrograms(codebase, programs, async ({ prerequisites }) => ({
      missing: await prerequisites.missing(programs),
      tools: usesOf(await prerequisites.toolchainOf(codebase.headSha)),
    }));
  }

  /** Installs a commit's dependencies, or finds them in the cache. `sandbox` is where they are to be used. */
  async provide(codebase: Codebase, commit: string, sandbox: Sandbox): Promise<Dependencies> {
    const run = this.#runOf(codebase);
    await prepareWrapper(this.#context, codebase);
    // The programs of the run before stay until this one has taken those that it needs.
    const releaseEarlier = this.#heldPrograms.replace(sandbox, run.prerequisites.toolchains.hold());
    const resolved = await resolveSetup(run, commit, sandbox).finally(releaseEarlier);
    const { commitSetup, toolchain, services, report, allowedHosts, lease } = resolved;
    await this.#heldSetups.replace(sandbox, lease?.release)();
    const site = { sandbox, installPlan: commitSetup.installPlan, toolchain, services };
    const copyIn = (): Promise<void> => copyInForAgent(run, resolved, sandbox);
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
    return this.#withPrograms(codebase, programsIn(lines), (run) =>
      this.#inFreshSandbox(run, commit, async (shell) => ({ results: await runLines(shell, lines) })),
    );
  }

  /** The same, and reads which tests ran. It goes on after a check that only found no test. */
  check(
    codebase: Codebase,
    commit: string,
    checks: Check[],
    { timeoutMs = codebase.timeoutMs, goesOnAfterFailure = false } = {},
  ): Promise<CheckRun> {
    return this.#withPrograms(codebase, programsOf(checks), async (run) => {
      const checked = await this.#inFreshSandbox(run, commit, async (shell, { unready = [] }) => {
        const ready = checks.filter(({ project }) => !unready.some((each) => each.project === project));
        const { results } = await runChecks({ ...shell, timeoutMs }, ready, { goesOnAfterFailure });
        return { results: [...unready.map(inPlaceOfChecks), ...results] };
      });
      // A tree that is pushed is the next run's head.
      if (codebase.trunkSha && checked.results.length === checks.length)
        await this.#baselines.keep(await baselineKey(run, commit, checks), checked);
      return checked;
    });
  }

  /** How all the checks go on a commit, without their output. They run once for each tree. */
  baseline(codebase: Codebase, commit: string, checks: Check[]): Promise<CheckRun> {
    return this.#withPrograms(codebase, programsOf(checks), async (run) => {
      const key = await baselineKey(run, commit, checks);
      const findOrRun = async (): Promise<CheckRun> =>
        (await this.#baselines.find(key)) ??
        this.check(codebase, commit, checks, { goesOnAfterFailure: true });
      return this.#context.locks.take(key, codebase.signal, findOrRun);
    });
  }

  /** `network.allow`, and the hosts that the setups so far have used. */
  allowedHosts(codebase: Codebase): Promise<string[]> {
    return this.#runOf(codebase).installer.allowedHosts();
  }

  /** For a sandbox whose work is over, and may have ended before it copied its dependencies in. With `staysWarm`, it keeps its programs. */
  async releaseLease(sandbox: Sandbox, { staysWarm = false } = {}): Promise<void> {
    await this.#heldSetups.release(sandbox);
    if (!staysWarm) await this.#heldPrograms.release(sandbox);
  }

  /** Deletes the cached setups and toolchains that no run is using. */
  async emptyCache(): Promise<void> {
    await this.#context.cache.trim(0);
    await this.#context.store.trim(0);
  }

  async #withPrograms<T>(codebase: Codebase, programs: string[], work: (run: Run) => Promise<T>): Promise<T> {
    const run = this.#runOf(codebase);
    return run.prerequisites.withPrograms(programs, () => work(run));
  }

  #runOf(codebase: Codebase): Run {
    codebase.signal.throwIfAborted();
    const run = this.#runs.get(codebase) ?? openRun(this.#context, codebase);
    this.#runs.set(codebase, run);
    return run;
  }

  #inFreshSandbox<T>(
    run: Run,
    commit: string,
    work: (shell: Shell, setup: SetupReport) => Promise<T>,
  ): Promise<AfterSetup<T>> {
    const { codebase } = run;
    return this.#context.scratch.use(async (sandbox) => {
      await prepareWrapper(this.#context, codebase);
      // A repository's own commands may build its source, and another tree's build would prove nothing.
      const resolved = await resolveSetup(run, commit, sandbox, { isOwn: codebase.policy.setup !== 'auto' });
      const { commitSetup, toolchain, services, report, allowedHosts: allow } = resolved;
      if (report.status === 'failed') return { setup: report, results: [] };
      await checkOutForChecks(codebase, resolved, sandbox);
      const place = { sandbox, installPlan: commitSetup.installPlan, toolchain, services, allow };
      const done = await withShell(this.#context, codebase, place, (shell) => work(shell, report));
      return { setup: report, ...done };
    });
  }
}

function programsOf(checks: Check[]): string[] {
  return programsIn(checks.map(({ run }) => run));
}
