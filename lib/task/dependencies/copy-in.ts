import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { prepareReporting } from '../checks/reporting.ts';
import { hideArtifacts, markingAsSetup } from '../workspace/build-artifacts.ts';
import { ArchiveFailure, type HomePart, unpack } from './archives.ts';
import type { CacheLease } from './cache.ts';
import type { Codebase } from './codebase.ts';
import { checkOut } from './install.ts';
import type { ResolvedSetup, Run } from './run/setup-resolver.ts';

/** Gitignore patterns of what setup leaves in a checkout. */
export function artifactsOf({ commitSetup, lease }: ResolvedSetup): string[] {
  return [...commitSetup.installPlan.artifacts, ...(lease?.leftovers ?? [])];
}

/** Into an agent's checkout. It releases the lease. */
export async function copyInForAgent(
  { codebase, trust }: Run,
  { commitSetup, lease }: ResolvedSetup,
  sandbox: Sandbox,
): Promise<void> {
  await sandbox.writeFiles('home', commitSetup.installPlan.homeFiles);
  // To add any package, pnpm and Yarn fetch all those that their store lacks, and the agent has no credential.
  const parts: HomePart[] = trust.hasCredentials ? ['downloads'] : [];
  if (lease) await markingAsSetup(sandbox, () => copyFromCache(codebase, lease, sandbox, parts));
}

/** Creates the sandbox, with the commit and its dependencies. It releases the lease. */
export async function checkOutForChecks(
  codebase: Codebase,
  resolved: ResolvedSetup,
  sandbox: Sandbox,
): Promise<void> {
  const { commitSetup, lease } = resolved;
  try {
    await checkOut(codebase, sandbox, commitSetup.commit);
    await prepareReporting(sandbox);
    await sandbox.writeFiles('home', commitSetup.installPlan.homeFiles);
    await hideArtifacts(sandbox, artifactsOf(resolved));
    if (lease) await copyFromCache(codebase, lease, sandbox);
  } finally {
    await lease?.release();
  }
}

async function copyFromCache(
  { signal }: Codebase,
  lease: CacheLease,
  sandbox: Sandbox,
  parts: HomePart[] = [],
): Promise<void> {
  try {
    await unpack({ sandbox, signal }, lease.folder, [...lease.places, ...parts]);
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
