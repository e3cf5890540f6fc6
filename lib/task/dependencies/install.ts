import type { CommandResult } from '../../domain/outcome/commands.ts';
import { withEgress } from '../../infra/proxy/egress.ts';
import type { NetworkAccess } from '../../infra/proxy/network-access.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import type { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Settings } from '../../util/settings/settings.ts';
import { ArchiveFailure, pack, type Seed, unpack } from './archives.ts';
import type { Cache, CacheLease } from './cache.ts';
import type { Project } from './dependency-manager.ts';
import type { InstallPlan, Surroundings } from './install-plan.ts';
import { needsWrapper, throughShell } from './npm-names.ts';
import type { ScratchSandboxes } from './scratch-sandboxes.ts';
import { runLines, type Shell } from './shell.ts';
import type { Survey } from './survey.ts';

/** What a worker's runs share. */
export interface InstallResources {
  settings: Pick<Settings, 'setup' | 'network'>;
  scratch: ScratchSandboxes;
  cache: Cache;
  locks: KeyedMutex;
}

export interface InstallRequest {
  key: string;
  survey: Survey;
  allow: NetworkAccess['allow'];
  /** Where the result is to be used. */
  sandbox: Sandbox;
  credentials: 'none' | 'given' | 'withheld';
  /** Where they are withheld: the result of a setup that was given them, and its parts to start from. */
  donor?: { lease: CacheLease; seeds: Seed[] };
}

/** So that a package that needs a credential is not asked for again. */
const PREFER_OFFLINE = { npm_config_prefer_offline: 'true' };

const WITHHELD =
  'Lathe: this setup ran without the credentials in LATHE_SETUP_ENV. They are given only to an approved commit ' +
  "of this repository, and not to a fork or an agent's work. For a new private package, push the change to the " +
  'branch and ask again. A command that fetches with a credential should keep the result in ~/.cache, and skip ' +
  'the fetch when it is there.';

export type Installation =
  | { status: 'installed' | 'cached'; hosts: string[]; lease: CacheLease }
  | { status: 'failed'; hosts: string[]; failed: CommandResult };

/** Runs that want the same key wait for the first, and then find it in the cache. */
export function installOnce(
  resources: InstallResources,
  project: Project,
  order: InstallRequest,
): Promise<Installation> {
  return resources.locks.take(order.key, project.signal, async () => {
    const lease = await resources.cache.borrow(order.key);
    if (lease) return { status: 'cached', hosts: lease.hosts, lease };
    return resources.scratch.useLike(order.sandbox, (sandbox) =>
      install(resources, project, { ...order, sandbox }),
    );
  });
}

async function install(
  resources: InstallResources,
  project: Project,
  { key, survey, allow, sandbox, credentials, donor }: InstallRequest,
): Promise<Installation> {
  const { installPlan, commit } = survey;
  const reached = new Set<string>();
  await checkOut(project, sandbox, commit);
  const onReached = (host: string): void => void reached.add(host);
  const { setup } = resources.settings;
  const isGiven = credentials === 'given';
  const dock = { sandbox, signal: project.signal };
  const hosts = (): string[] => [...reached].sort();
  try {
    if (donor) await unpack(dock, donor.lease.folder, donor.seeds);
    const extra = { ...setup.env, ...(isGiven ? setup.credentials : donor && PREFER_OFFLINE) };
    const results = await withShell(
      resources,
      project,
      { sandbox, installPlan, extra, allow, onReached },
      (shell) => runLines(shell, installPlan.commands),
    );
    const failed = results.find(({ failure }) => failure);
    if (failed) {
      const output = credentials === 'withheld' ? `${failed.output}\n${WITHHELD}\n` : failed.output;
      return { status: 'failed', hosts: hosts(), failed: { ...failed, output } };
    }
    const lease = await resources.cache.add(key, async (folder) => ({
      ...(await pack(dock, survey, folder, { secrets: setup.secrets, withSeeds: isGiven })),
      hosts: hosts(),
    }));
    return { status: 'installed', hosts: hosts(), lease };
  } catch (error) {
    if (error instanceof ArchiveFailure) return { status: 'failed', hosts: hosts(), failed: error.result };
    throw error;
  }
}

export function checkOut({ mirror }: Project, sandbox: Sandbox, commit: string): Promise<void> {
  return sandbox.create({ mirror, branch: 'lathe-workshop', commit });
}

/** Holds no credential. */
export function surroundingsOf(
  { settings, scratch }: InstallResources,
  installPlan: InstallPlan,
  sandbox: Sandbox,
): Surroundings {
  const { setup } = settings;
  const { env, pathFirst } = installPlan.surroundings(sandbox.paths);
  // Yarn does not start if its settings name a variable that is not set.
  const blanks = installPlan.variables.filter((name) => name in setup.credentials).map((name) => [name, '']);
  const tools = needsWrapper({ ...setup.env, ...setup.credentials }) ? [scratch.tools] : [];
  return {
    env: { ...env, ...Object.fromEntries(blanks), ...throughShell(setup.env) },
    pathFirst: [...tools.map((folder) => sandbox.toolPath(folder)), ...pathFirst],
    tools,
  };
}

interface ShellSetup extends Omit<NetworkAccess, 'onBlocked'> {
  sandbox: Sandbox;
  installPlan: InstallPlan;
  /** The variables that only these commands get. */
  extra?: Record<string, string>;
}

export function withShell<T>(
  resources: InstallResources,
  { timeoutMs, signal, onBlocked }: Project,
  { sandbox, installPlan, extra = {}, ...access }: ShellSetup,
  work: (shell: Shell) => Promise<T>,
): Promise<T> {
  const shell = {
    ...surroundingsOf(resources, installPlan, sandbox),
    credentials: throughShell(extra),
    sandbox,
    timeoutMs,
    signal,
  };
  return withEgress(resources.settings.network, { ...access, onBlocked }, (relay) =>
    work({ ...shell, relay }),
  );
}
