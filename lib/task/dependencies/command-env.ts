import { withEgress } from '../../infra/proxy/egress.ts';
import type { NetworkAccess } from '../../infra/proxy/network-access.ts';
import type { CommandEnv, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { folderOf } from '../projects/project.ts';
import type { ServiceContext } from '../services/run-services.ts';
import { type Services, withServices } from '../services/services.ts';
import { type Toolchain, toolchainEnv } from '../toolchains/toolchain.ts';
import type { Codebase } from './codebase.ts';
import { setupEnvOf } from './credentials.ts';
import type { InstallPlan } from './install-plan.ts';
import { needsWrapper, throughShell, writeNodeWrapper } from './npm-names.ts';
import type { Shell } from './shell.ts';

/** A sandbox, and what the commit in it is set up with. */
interface Site {
  sandbox: Sandbox;
  installPlan: InstallPlan;
  toolchain: Toolchain;
  services: Services;
}

/** Writes the `node` that `commandEnvOf` puts on PATH, if it does. */
export async function prepareWrapper(
  { settings, scratch }: ServiceContext,
  { secrets }: Codebase,
): Promise<void> {
  const { env, credentials } = setupEnvOf(settings, secrets);
  if (needsWrapper({ ...env, ...credentials })) await writeNodeWrapper(scratch.tools);
}

/** The environment of the project's commands, without any credential. */
export function commandEnvOf(
  { settings, scratch }: ServiceContext,
  codebase: Codebase,
  { sandbox, installPlan, toolchain, services }: Site,
  folder = '',
): CommandEnv {
  const setup = setupEnvOf(settings, codebase.secrets);
  const { env, pathFirst } = installPlan.commandEnv(sandbox.paths, folder);
  const programs = toolchainEnv(toolchain, sandbox, folder, { ...env, ...setup.env });
  // Yarn does not start if its settings name a variable that is not set.
  const blanks = installPlan.variables.filter((name) => name in setup.credentials).map((name) => [name, '']);
  const tools = needsWrapper({ ...setup.env, ...setup.credentials }) ? [scratch.tools] : [];
  const usual = {
    // The operator's JAVA_HOME is that of the worker's own Java.
    env: { ...env, ...Object.fromEntries(blanks), ...throughShell(setup.env), ...programs.env },
    pathFirst: [...tools.map((folder) => sandbox.toolPath(folder)), ...pathFirst, ...programs.pathFirst],
    tools: [...tools, ...programs.tools],
  };
  return withServices(usual, services, sandbox);
}

interface ShellSetup extends Site, Omit<NetworkAccess, 'onBlocked'> {
  /** The variables that only these commands get. */
  extra?: Record<string, string>;
}

export function withShell<T>(
  context: ServiceContext,
  codebase: Codebase,
  { sandbox, installPlan, toolchain, services, extra = {}, ...access }: ShellSetup,
  work: (shell: Shell) => Promise<T>,
): Promise<T> {
  const { timeoutMs, signal, onBlocked, onLine } = codebase;
  const shell = {
    envFor: (line: string) =>
      commandEnvOf(
        context,
        codebase,
        { sandbox, installPlan, toolchain, services },
        folderOf(line, installPlan.projects),
      ),
    credentials: throughShell(extra),
    sandbox,
    timeoutMs,
    signal,
    onLine,
  };
  return withEgress(context.settings.network, { ...access, onBlocked }, (relay) => work({ ...shell, relay }));
}
