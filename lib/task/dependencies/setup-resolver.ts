import { randomUUID } from 'node:crypto';
import type { SetupReport } from '../../domain/outcome/commands.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import { treeOf } from '../../infra/git/objects.ts';
import { gitPath } from '../../infra/git/paths.ts';
import { editTree } from '../../infra/git/trees.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { sha256 } from '../../util/digest.ts';
import type { SetupEnv } from '../../util/settings/setup-env.ts';
import { RunServices } from '../services/run-services.ts';
import type { Services } from '../services/services.ts';
import { RunToolchains } from '../toolchains/run-toolchains.ts';
import { failureIn, identityOf, type Toolchain, usesOf } from '../toolchains/toolchain.ts';
import { wantedBy } from '../toolchains/wants.ts';
import type { HomePart } from './archives.ts';
import type { CacheLease } from './cache.ts';
import type { Codebase } from './codebase.ts';
import { type CommitSetup, readCommitSetup } from './commit-setup.ts';
import { contentState } from './content.ts';
import { type Access, requireReadable, setupEnvOf } from './credentials.ts';
import { entrustedCommits } from './entrusted.ts';
import {
  type Installation,
  type InstallContext,
  type InstallRequest,
  installOnce,
  type Starter,
} from './install.ts';
import { needsWrapper, writeNodeWrapper } from './npm-names.ts';
import { mayBeMended, partByTools } from './unready.ts';

/** Part of every key. It changes when what an entry holds does. */
const FORMAT = 5;

/** The installation that serves a commit. */
export interface ResolvedSetup {
  commitSetup: CommitSetup;
  toolchain: Toolchain;
  services: Services;
  report: SetupReport;
  allowedHosts: string[];
  /** The caller releases it. */
  lease?: CacheLease;
}

/** Decides, for one run, whose setup serves a commit, what that setup may reach, and who else may use it. */
export class SetupResolver {
  readonly toolchains: RunToolchains;
  readonly services: RunServices;
  /** Programs that the run's profiles or commands call, beside those that a commit shows. */
  readonly alsoWanted = new Set<string>();
  readonly #context: InstallContext;
  readonly #codebase: Codebase;
  readonly #run = randomUUID();
  readonly #commitSetups: Map<string, CommitSetup>;
  /** By commit. */
  readonly #tried = new Map<string, Installation>();
  readonly #partials: InstallRequest['partials'] = new Map();
  /** The setups that succeeded with the credentials, by commit. */
  readonly #given = new Map<string, { source: CommitSetup; tree?: string }>();
  readonly #setup: SetupEnv;
  readonly #lender?: SetupResolver;
  #entrusting?: Promise<string[]>;

  constructor(
    context: InstallContext,
    codebase: Codebase,
    toolchains = new RunToolchains(context, codebase.signal),
  ) {
    this.toolchains = toolchains;
    this.services = new RunServices(context, codebase, toolchains, (commit) => this.setupOf(commit));
    this.#context = context;
    this.#codebase = codebase;
    this.#commitSetups = new Map(codebase.commitSetups?.map((each) => [each.commit, each]));
    this.#setup = setupEnvOf(context.settings, codebase.secrets);
    const { lender, ...rest } = codebase;
    this.#lender =
      lender &&
      new SetupResolver(
        context,
        { ...rest, ...lender, headSha: lender.trunkSha, commitSetups: [], setupHosts: undefined },
        toolchains,
      );
  }

  async setupOf(commit: string): Promise<CommitSetup> {
    const known = this.#commitSetups.get(commit) ?? (await readCommitSetup(this.#codebase, commit));
    this.#commitSetups.set(commit, known);
    return known;
  }

  /** The programs of a commit's checks, and of an agent that works on it. */
  async toolchainOf(commit: string): Promise<Toolchain> {
    const { manifests, installPlan } = await this.setupOf(commit);
    const { wants } = wantedBy(this.#codebase.policy, manifests, installPlan.projects, [...this.alsoWanted]);
    return this.toolchains.obtain(wants);
  }

  /** What the checks and an agent may reach, after the setups so far. */
  async allowedHosts(): Promise<string[]> {
    const { isSealed, trunkSha } = this.#codebase;
    return isSealed ? [] : this.#hostsWith(trunkSha ? [trunkSha] : await this.#approved());
  }

  /** With `isOwn`, no other tree's setup serves. */
  async resolve(commit: string, sandbox: Sandbox, { isOwn = false } = {}): Promise<ResolvedSetup> {
    const wanted = await this.setupOf(commit);
    const { commands } = wanted.installPlan;
    const { env, credentials } = this.#setup;
    if (needsWrapper({ ...env, ...credentials })) await writeNodeWrapper(this.#context.scratch.tools);
    const toolchain = await this.toolchainOf(commit);
    const services = await this.services.provide();
    const byTools = partByTools(this.#codebase.policy, wanted.installPlan.projects, toolchain);
    const installation =
      lacking([...byTools.needed, ...services.toolchain]) ?? (await this.#serve(wanted, sandbox, isOwn));
    const known = { commitSetup: wanted, toolchain, services, allowedHosts: await this.allowedHosts() };
    const used = {
      ...(toolchain.length > 0 && { tools: usesOf(toolchain) }),
      ...(services.report && { services: services.report }),
    };
    if (installation?.status === 'failed')
      return { ...known, report: { status: 'failed', failed: installation.failed, ...used } };
    const unready = [...byTools.unready, ...(installation?.unready ?? [])];
    const rest = { ...used, ...(unready.length > 0 && { unready }) };
    if (!installation) return { ...known, report: { status: 'none', ...rest } };
    return {
      ...known,
      report: { status: installation.status, commands, ...rest },
      lease: installation.lease,
    };
  }

  /**
   * Goes from the default branch to the head, and on to the agent's work. The first with the same manifests
   * whose setup succeeds serves. The others are set up for the hosts that they use.
   */
  async #serve(wanted: CommitSetup, sandbox: Sandbox, isOwn: boolean): Promise<Installation | undefined> {
    const { headSha, trunkSha = headSha } = this.#codebase;
    const lineage = [...new Set([...(await this.#approved()), wanted.commit])];
    const sources =
      wanted.installPlan.commands.length > 0
        ? lineage.slice(0, lineage.indexOf(wanted.commit) + 1)
        : [trunkSha];
    const done = new Set<string>();
    for (const commit of sources) {
      const source = await this.setupOf(commit);
      if (isOwn && source === wanted && source.installPlan.commands.length > 0)
        return this.#install(source, sandbox, await this.#sourceOf(commit));
      if (source.installPlan.commands.length === 0 || done.has(source.fingerprint)) continue;
      const serves = !isOwn && source.fingerprint === wanted.fingerprint;
      const stands = (installation: Installation | undefined): boolean =>
        installation?.status !== 'failed' && !mayBeMended(installation?.unready ?? [], source, wanted);
      const before = this.#tried.get(commit);
      if (!before || source === wanted || (serves && stands(before))) {
        const installation = await this.#install(source, sandbox);
        if (source === wanted || (serves && stands(installation))) return installation;
        if (installation.status !== 'failed') await installation.lease.release();
      }
      if (stands(this.#tried.get(commit))) done.add(source.fingerprint);
    }
    return undefined;
  }

  /** The tree that a repository's own commands may build. Where settings are being tried, their file is no part of it. */
  async #sourceOf(commit: string): Promise<string> {
    const { mirror, trunkSha } = this.#codebase;
    const tree = await treeOf(mirror, commit);
    return trunkSha ? tree : editTree(mirror, tree, [{ path: gitPath(POLICY_PATH), remove: true }]);
  }

  async #install(source: CommitSetup, sandbox: Sandbox, tree?: string): Promise<Installation> {
    const { mirror, refs, secrets } = this.#codebase;
    requireReadable(secrets);
    const { settings } = this.#context;
    const { commit, fingerprint, installPlan } = source;
    const toolchain = await this.toolchains.obtain(source.wanted.wants);
    const services = await this.services.provide();
    const approved = await this.#approved();
    const credentials = await this.#accessOf(commit);
    const facts = [
      [FORMAT, mirror.path, fingerprint, tree, await this.#audienceOf(commit)],
      [identityOf(toolchain), await this.toolchains.onWorker(installPlan.mayCall)],
      [sandbox.paths, settings.setup.env, services.identity],
      [
        credentials,
        settings.setup.credentials,
        settings.setup.named,
        secrets?.revision,
        installPlan.readsTags && refs?.tags,
      ],
      ...(await contentState(this.#codebase, commit)),
    ];
    const key = sha256(JSON.stringify(facts));
    const allow = approved.includes(commit)
      ? (this.#codebase.setupHosts ?? 'public')
      : this.#hostsWith(approved);
    const starters = credentials === 'withheld' ? await this.#leaseStarters(source, sandbox) : [];
    const byTools = partByTools(this.#codebase.policy, installPlan.projects, toolchain);
    const request: InstallRequest = {
      key,
      commitSetup: source,
      toolchain,
      services,
      allow,
      sandbox,
      credentials,
      starters,
      withoutTools: byTools.unready,
      partials: this.#partials,
    };
    const installation = await Promise.resolve(
      lacking(byTools.needed) ?? installOnce(this.#context, this.#codebase, request),
    ).finally(() => release(starters));
    this.#tried.set(commit, installation);
    if (credentials === 'given' && installation.status !== 'failed')
      this.#given.set(commit, { source, tree });
    return installation;
  }

  /** From the default branch to the head. Any other commit holds the work of this run's agent. */
  async #approved(): Promise<string[]> {
    const { trunkSha, headSha } = this.#codebase;
    return [...new Set([...(trunkSha ? [trunkSha] : []), ...(await this.#entrusted()), headSha])];
  }

  #entrusted(): Promise<string[]> {
    this.#entrusting ??= this.#hasCredentials() ? entrustedCommits(this.#codebase) : Promise.resolve([]);
    return this.#entrusting;
  }

  #hasCredentials(): boolean {
    return Object.keys(this.#setup.credentials).length > 0;
  }

  async #accessOf(commit: string): Promise<Access> {
    if (!this.#hasCredentials()) return 'none';
    return (await this.#entrusted()).includes(commit) ? 'given' : 'withheld';
  }

  /** The latest first. With other inputs, what was installed could stand in for a dependency that the change took away. */
  async #leaseStarters(wanted: CommitSetup, sandbox: Sandbox): Promise<Starter[]> {
    if (this.#lender && this.#given.size === 0) {
      await (await this.#lender.resolve(this.#lender.#codebase.headSha, sandbox)).lease?.release();
      return this.#lender.#leaseStarters(wanted, sandbox);
    }
    const starters: Starter[] = [];
    try {
      for (const { source, tree } of [...this.#given.values()].reverse()) {
        const installation = await this.#install(source, sandbox, tree);
        const isFirstAlike =
          source.fingerprint === wanted.fingerprint &&
          !starters.some(({ parts }) => parts.includes('installed'));
        const parts: HomePart[] = isFirstAlike ? ['downloads', 'installed'] : ['downloads'];
        if (installation.status !== 'failed') starters.push({ lease: installation.lease, parts });
      }
      return starters;
    } catch (error) {
      await release(starters);
      throw error;
    }
  }

  /** Any file of an agent's may have shaped its setup, so that serves no other tree. */
  async #audienceOf(commit: string): Promise<string[]> {
    const { trunkSha, subject, isFork, mirror } = this.#codebase;
    if (commit === trunkSha) return [];
    const isApproved = (await this.#approved()).includes(commit);
    return [subject, isFork ? this.#run : '', isApproved ? '' : await treeOf(mirror, commit)];
  }

  /** `network.allow`, and the hosts that the setups of these commits used. */
  #hostsWith(commits: string[]): string[] {
    const used = commits.flatMap((commit) => this.#tried.get(commit)?.hosts ?? []);
    return [...new Set([...this.#codebase.policy.network.allow, ...used])];
  }
}

function lacking(toolchain: Toolchain): Installation | undefined {
  const failed = failureIn(toolchain);
  return failed && { status: 'failed', hosts: [], failed };
}

async function release(starters: Starter[]): Promise<void> {
  for (const { lease } of starters) await lease.release();
}
