import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';
import { RunToolchains } from '../../toolchains/run-toolchains.ts';
import type { Codebase } from '../codebase.ts';
import { setupEnvOf } from '../credentials.ts';
import type { InstallContext } from '../install.ts';
import type { RunFacts } from './cache-keys.ts';
import { Installer } from './installer.ts';
import { Prerequisites } from './prerequisites.ts';
import { PrivateDownloads } from './private-downloads.ts';
import { type Run, resolveSetup } from './setup-resolver.ts';
import { Trust } from './trust.ts';

/** Puts together the parts that keep one run's state. */
export function openRun(
  context: InstallContext,
  codebase: Codebase,
  toolchains = new RunToolchains(context, codebase.signal),
): Run {
  const { settings } = context;
  const { credentials } = setupEnvOf(settings, codebase.secrets);
  const facts: RunFacts = {
    settings,
    codebase,
    prerequisites: new Prerequisites(context, codebase, toolchains),
    trust: new Trust(codebase, Object.keys(credentials).length > 0),
  };
  const other = ofDefaultBranch(codebase);
  const fallback = other && openRun(context, other, toolchains);
  const downloads = new PrivateDownloads(fallback && ((sandbox) => downloadsOf(fallback, sandbox)));
  return { ...facts, downloads, installer: new Installer(context, facts, downloads) };
}

/** Where other settings are being tried: the default branch under its own. */
function ofDefaultBranch({ defaultBranch, setupHosts: _, ...rest }: Codebase): Codebase | undefined {
  if (!defaultBranch) return undefined;
  const { sha, policy } = defaultBranch;
  return { ...rest, policy, trunkSha: sha, headSha: sha, commitSetups: [] };
}

async function downloadsOf(run: Run, sandbox: Sandbox): Promise<PrivateDownloads> {
  const { lease } = await resolveSetup(run, run.codebase.headSha, sandbox);
  await lease?.release();
  return run.downloads;
}
