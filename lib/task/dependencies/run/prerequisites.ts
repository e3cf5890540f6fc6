import { RunServices, type ServiceContext } from '../../services/run-services.ts';
import { programNamed } from '../../toolchains/programs.ts';
import type { RunToolchains } from '../../toolchains/run-toolchains.ts';
import { type MissingTool, missingIn, type Toolchain } from '../../toolchains/toolchain.ts';
import { wantedBy } from '../../toolchains/wants.ts';
import type { Codebase } from '../codebase.ts';
import { type CommitSetup, readCommitSetup } from '../commit-setup.ts';
import { partByTools } from '../unready.ts';

/** What one run's commits need before their setup: programs and servers. It runs no code of the repository's. */
export class Prerequisites {
  readonly toolchains: RunToolchains;
  readonly services: RunServices;
  readonly #codebase: Codebase;
  readonly #commitSetups: Map<string, CommitSetup>;
  /** Programs that the run's profiles or commands call, beside those that a commit shows. */
  readonly #alsoWanted = new Set<string>();

  constructor(context: ServiceContext, codebase: Codebase, toolchains: RunToolchains) {
    this.toolchains = toolchains;
    this.services = new RunServices(context, codebase, toolchains, (commit) => this.setupOf(commit));
    this.#codebase = codebase;
    this.#commitSetups = new Map(codebase.commitSetups?.map((each) => [each.commit, each]));
  }

  async setupOf(commit: string): Promise<CommitSetup> {
    const known = this.#commitSetups.get(commit) ?? (await readCommitSetup(this.#codebase, commit));
    this.#commitSetups.set(commit, known);
    return known;
  }

  /** The programs of a commit's checks, and of an agent that works on it. */
  async toolchainOf(commit: string): Promise<Toolchain> {
    const { manifests, installPlan } = await this.setupOf(commit);
    const { wants } = wantedBy(this.#codebase.policy, manifests, installPlan.projects, [...this.#alsoWanted]);
    return this.toolchains.obtain(wants);
  }

  /** Keeps the run's installed programs on disk during `work`. From now on they include `programs`. */
  withPrograms<T>(programs: string[], work: () => Promise<T>): Promise<T> {
    for (const name of programs) this.#alsoWanted.add(name);
    const release = this.toolchains.hold();
    return work().finally(release);
  }

  /** Which of the head's programs and servers, and of `programs`, the run needs and cannot have. */
  async missing(programs: string[]): Promise<MissingTool[]> {
    const { headSha, policy } = this.#codebase;
    const { installPlan } = await this.setupOf(headSha);
    const needed = [...new Set([...installPlan.tools, ...programs])];
    const toolchain = await this.toolchainOf(headSha);
    const unknown = needed.filter((name) => !programNamed(name) && !Object.hasOwn(policy.tools, name));
    const paths = await this.toolchains.onWorker(unknown);
    return [
      ...missingIn(partByTools(policy, installPlan.projects, toolchain).needed, needed),
      ...missingIn((await this.services.provide()).toolchain),
      ...unknown.flatMap((what, index) => (paths[index] ? [] : { what })),
    ];
  }
}
