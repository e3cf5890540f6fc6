import { randomUUID } from 'node:crypto';
import type { CommandResult, UnreadyProject } from '../../domain/outcome/commands.ts';
import type { NetworkAccess } from '../../infra/proxy/network-access.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import type { KeyedMutex } from '../../util/keyed-mutex.ts';
import type { Content } from '../content/content.ts';
import type { ServiceContext } from '../services/run-services.ts';
import type { Services } from '../services/services.ts';
import type { Toolchain } from '../toolchains/toolchain.ts';
import { ArchiveFailure, type HomePart, pack, unpack } from './archives.ts';
import type { Cache, CacheLease } from './cache.ts';
import type { Codebase } from './codebase.ts';
import { withShell } from './command-env.ts';
import type { CommitSetup } from './commit-setup.ts';
import { contentAt, withSubmoduleFiles } from './content.ts';
import { type Access, noteOnFailure, setupEnvOf } from './credentials.ts';
import { fillWheelhouse, runWithDownloads } from './offline.ts';
import { runLines } from './shell.ts';
import { installEach } from './unready.ts';
import { userNpmrc } from './user-npmrc.ts';

/** What all installations on one worker share. */
export interface InstallContext extends ServiceContext {
  cache: Cache;
  locks: KeyedMutex;
}

/** One setup to run, unless the cache has its `key`. */
export interface InstallRequest {
  key: string;
  commitSetup: CommitSetup;
  toolchain: Toolchain;
  services: Services;
  allow: NetworkAccess['allow'];
  /** Where the result is to be used. */
  sandbox: Sandbox;
  credentials: Access;
  /** Where they are withheld: the results of the setups that were given them. The first one's files win. */
  earlier: EarlierResult[];
  withoutTools: UnreadyProject[];
  /** The run's results that lack a project or a download, by `key`. The cache has each under a key that no other run knows. */
  partials: Map<string, { key: string; unready: UnreadyProject[] }>;
}

export interface EarlierResult {
  lease: CacheLease;
  parts: HomePart[];
}

/** So that a package that needs a credential is not asked for again. */
const PREFER_OFFLINE = { npm_config_prefer_offline: 'true' };

export type Installation =
  | { status: 'installed' | 'cached'; hosts: string[]; lease: CacheLease; unready: UnreadyProject[] }
  | { status: 'failed'; hosts: string[]; failed: CommandResult };

/** Runs that want the same key wait for the first, and then find it in the cache. */
export function installOnce(
  context: InstallContext,
  codebase: Codebase,
  request: InstallRequest,
): Promise<Installation> {
  return context.locks.take(request.key, codebase.signal, async () => {
    const { key, unready = [] } = request.partials.get(request.key) ?? { key: request.key };
    const lease = await context.cache.acquire(key);
    if (lease) return { status: 'cached', hosts: lease.hosts, lease, unready };
    request.partials.delete(request.key);
    return context.scratch.useLike(request.sandbox, (sandbox) =>
      install(context, codebase, { ...request, sandbox }),
    );
  });
}

async function install(
  context: InstallContext,
  codebase: Codebase,
  request: InstallRequest,
): Promise<Installation> {
  const { commitSetup, toolchain, services, allow, sandbox, credentials, earlier, withoutTools } = request;
  const { installPlan, commit } = commitSetup;
  const reached = new Set<string>();
  const tracked = withSubmoduleFiles(commitSetup.tracked, await checkOut(codebase, sandbox, commit));
  const onReached = (host: string): void => void reached.add(host);
  const setup = setupEnvOf(context.settings, codebase.secrets);
  const isGiven = credentials === 'given';
  const target = { sandbox, signal: codebase.signal };
  const hosts = (): string[] => [...reached].sort();
  function explained(failed: CommandResult): CommandResult {
    const known = { HOME: '', ...codebase.policy.env, ...setup.env, ...setup.credentials };
    const unset = installPlan.variables.filter((name) => !(name in known));
    return { ...failed, output: failed.output + noteOnFailure(credentials, unset) };
  }
  try {
    for (const { lease, parts } of earlier) await unpack(target, lease.folder, parts);
    const npmrc = isGiven && userNpmrc(commitSetup, Object.keys(setup.credentials));
    await sandbox.writeFiles('home', { ...installPlan.homeFiles, ...npmrc });
    // The sandbox has added its proxy to that one.
    const { JAVA_OPTS: _, ...env } = setup.env;
    const extra = { ...env, ...(isGiven ? setup.credentials : earlier.length > 0 && PREFER_OFFLINE) };
    const place = { sandbox, installPlan, toolchain, services, extra, allow, onReached };
    const ended = await withShell(context, codebase, place, async (shell) => {
      const run = earlier.length > 0 ? runWithDownloads : runLines;
      const ended = await installEach(installPlan, { policy: codebase.policy, withoutTools }, shell, run);
      if (isGiven && !('failed' in ended))
        await fillWheelhouse(shell, commitSetup, Object.keys(setup.credentials));
      return ended;
    });
    if ('failed' in ended) return { status: 'failed', hosts: hosts(), failed: explained(ended.failed) };
    const key = ended.isWhole ? request.key : randomUUID();
    const lease = await context.cache.add(key, async (folder) => ({
      ...(await pack(target, { ...commitSetup, tracked }, folder, {
        secrets: setup.secrets,
        credentials,
      })),
      hosts: hosts(),
    }));
    const unready = ended.unready.map((each) => ({ ...each, failed: explained(each.failed) }));
    if (!ended.isWhole) request.partials.set(request.key, { key, unready });
    return { status: 'installed', hosts: hosts(), lease, unready };
  } catch (error) {
    if (error instanceof ArchiveFailure) return { status: 'failed', hosts: hosts(), failed: error.result };
    throw error;
  }
}

export async function checkOut(codebase: Codebase, sandbox: Sandbox, commit: string): Promise<Content> {
  const { mirror, refs, signal } = codebase;
  const content = await contentAt(codebase, commit);
  await sandbox.create({ mirror, branch: 'lathe-workshop', commit, ...refs });
  await codebase.content?.fill(sandbox, content, signal);
  return content;
}
