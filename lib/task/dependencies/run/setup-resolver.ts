import type { SetupReport } from '../../../domain/outcome/commands.ts';
import { POLICY_PATH } from '../../../domain/policy/policy-problem.ts';
import { treeOf } from '../../../infra/git/objects.ts';
import { gitPath } from '../../../infra/git/paths.ts';
import { editTree } from '../../../infra/git/trees.ts';
import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';
import type { Services } from '../../services/services.ts';
import { type Toolchain, usesOf } from '../../toolchains/toolchain.ts';
import type { CacheLease } from '../cache.ts';
import type { CommitSetup } from '../commit-setup.ts';
import type { Installation } from '../install.ts';
import { mayBeMended, partByTools } from '../unready.ts';
import type { RunFacts } from './cache-keys.ts';
import { failedForTools, type Installer } from './installer.ts';
import type { PrivateDownloads } from './private-downloads.ts';

/** One run, with its setups so far. */
export interface Run extends RunFacts {
  installer: Installer;
  downloads: PrivateDownloads;
}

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

/** Finds whose setup serves a commit in `sandbox`. With `isOwn`, no other tree's does. */
export async function resolveSetup(
  run: Run,
  commit: string,
  sandbox: Sandbox,
  { isOwn = false } = {},
): Promise<ResolvedSetup> {
  const { codebase, prerequisites, installer } = run;
  const commitSetup = await prerequisites.setupOf(commit);
  const { commands, projects } = commitSetup.installPlan;
  const toolchain = await prerequisites.toolchainOf(commit);
  const services = await prerequisites.services.provide();
  const byTools = partByTools(codebase.policy, projects, toolchain);
  const installation =
    failedForTools([...byTools.needed, ...services.toolchain]) ??
    (await firstThatServes(run, commitSetup, sandbox, isOwn));
  const known = { commitSetup, toolchain, services, allowedHosts: await installer.allowedHosts() };
  const used = {
    ...(toolchain.length > 0 && { tools: usesOf(toolchain) }),
    ...(services.report && { services: services.report }),
  };
  if (installation?.status === 'failed')
    return { ...known, report: { status: 'failed', failed: installation.failed, ...used } };
  const unready = [...byTools.unready, ...(installation?.unready ?? [])];
  const rest = { ...used, ...(unready.length > 0 && { unready }) };
  if (!installation) return { ...known, report: { status: 'none', ...rest } };
  return { ...known, report: { status: installation.status, commands, ...rest }, lease: installation.lease };
}

/**
 * Goes from the default branch to the head, and on to the agent's work. The first with the same manifests
 * whose setup succeeds serves. The others are set up for the hosts that they use.
 */
async function firstThatServes(
  run: Run,
  wanted: CommitSetup,
  sandbox: Sandbox,
  isOwn: boolean,
): Promise<Installation | undefined> {
  const { prerequisites, installer } = run;
  const done = new Set<string>();
  for (const commit of await commitsUpTo(run, wanted)) {
    const source = await prerequisites.setupOf(commit);
    if (source.installPlan.commands.length === 0) continue;
    if (isOwn && source === wanted) return installer.install(source, sandbox, await sourceOf(run, commit));
    if (done.has(source.fingerprint)) continue;
    const isAlike = !isOwn && source.fingerprint === wanted.fingerprint;
    const isGood = (installation: Installation | undefined): boolean =>
      installation?.status !== 'failed' && !mayBeMended(installation?.unready ?? [], source, wanted);
    const before = installer.lastTry(commit);
    if (!before || source === wanted || (isAlike && isGood(before))) {
      const installation = await installer.install(source, sandbox);
      if (source === wanted || (isAlike && isGood(installation))) return installation;
      if (installation.status !== 'failed') await installation.lease.release();
    }
    if (isGood(installer.lastTry(commit))) done.add(source.fingerprint);
  }
  return undefined;
}

/** A commit with nothing to install needs only the default branch's hosts. */
async function commitsUpTo(
  { codebase, trust }: Run,
  { commit, installPlan }: CommitSetup,
): Promise<string[]> {
  if (installPlan.commands.length === 0) return [codebase.trunkSha ?? codebase.headSha];
  const all = [...(await trust.approved()), commit];
  return all.slice(0, all.indexOf(commit) + 1);
}

/** The tree that a repository's own commands may build. Where settings are being tried, their file is no part of it. */
async function sourceOf({ codebase: { mirror, trunkSha } }: Run, commit: string): Promise<string> {
  const tree = await treeOf(mirror, commit);
  return trunkSha ? tree : editTree(mirror, tree, [{ path: gitPath(POLICY_PATH), remove: true }]);
}
