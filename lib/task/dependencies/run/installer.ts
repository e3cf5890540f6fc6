import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';
import { failureIn, type Toolchain } from '../../toolchains/toolchain.ts';
import type { CommitSetup } from '../commit-setup.ts';
import { requireReadable } from '../credentials.ts';
import { type Installation, type InstallContext, type InstallRequest, installOnce } from '../install.ts';
import { partByTools } from '../unready.ts';
import { type RunFacts, setupKey } from './cache-keys.ts';
import { type PrivateDownloads, releaseAll } from './private-downloads.ts';

/** Runs one run's setups, each with the hosts and credentials that its commit may have, and remembers how they went. */
export class Installer {
  readonly #context: InstallContext;
  readonly #run: RunFacts;
  readonly #downloads: PrivateDownloads;
  /** By commit. */
  readonly #tried = new Map<string, Installation>();
  readonly #partials: InstallRequest['partials'] = new Map();

  constructor(context: InstallContext, run: RunFacts, downloads: PrivateDownloads) {
    this.#context = context;
    this.#run = run;
    this.#downloads = downloads;
  }

  /** With `tree`, the result is for that very source. The caller releases its lease. */
  async install(commitSetup: CommitSetup, sandbox: Sandbox, tree?: string): Promise<Installation> {
    const { codebase, prerequisites, trust } = this.#run;
    requireReadable(codebase.secrets);
    const { commit, installPlan, wanted } = commitSetup;
    const toolchain = await prerequisites.toolchains.obtain(wanted.wants);
    const services = await prerequisites.services.provide();
    const credentials = await trust.accessOf(commit);
    const inputs = { commitSetup, toolchain, services, sandbox, credentials };
    const byTools = partByTools(codebase.policy, installPlan.projects, toolchain);
    const request: InstallRequest = {
      ...inputs,
      key: await setupKey(this.#run, inputs, tree),
      allow: await this.#reachOf(commit),
      withoutTools: byTools.unready,
      partials: this.#partials,
      earlier: credentials === 'withheld' ? await this.#downloads.lease(commitSetup, sandbox) : [],
    };
    const installation = await Promise.resolve(
      failedForTools(byTools.needed) ?? installOnce(this.#context, codebase, request),
    ).finally(() => releaseAll(request.earlier));
    this.#tried.set(commit, installation);
    if (credentials === 'given' && installation.status !== 'failed')
      this.#downloads.add(commitSetup, (other) => this.install(commitSetup, other, tree));
    return installation;
  }

  /** Only to look at: its lease may be released. */
  lastTry(commit: string): Installation | undefined {
    return this.#tried.get(commit);
  }

  /** What the checks and an agent may reach, after the setups so far. */
  async allowedHosts(): Promise<string[]> {
    const { isSealed, trunkSha } = this.#run.codebase;
    return isSealed ? [] : this.#hostsWith(trunkSha ? [trunkSha] : await this.#run.trust.approved());
  }

  /** What a commit's own setup may reach. */
  async #reachOf(commit: string): Promise<InstallRequest['allow']> {
    const approved = await this.#run.trust.approved();
    return approved.includes(commit)
      ? (this.#run.codebase.setupHosts ?? 'public')
      : this.#hostsWith(approved);
  }

  /** `network.allow`, and the hosts that the setups of these commits used. */
  #hostsWith(commits: string[]): string[] {
    const used = commits.flatMap((commit) => this.#tried.get(commit)?.hosts ?? []);
    return [...new Set([...this.#run.codebase.policy.network.allow, ...used])];
  }
}

/** Nothing if every program can be had. */
export function failedForTools(toolchain: Toolchain): Installation | undefined {
  const failed = failureIn(toolchain);
  return failed && { status: 'failed', hosts: [], failed };
}
