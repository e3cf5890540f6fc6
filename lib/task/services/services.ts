import type { ServicesReport } from '../../domain/outcome/services.ts';
import type { CommandEnv, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { type Toolchain, toolchainEnv } from '../toolchains/toolchain.ts';
import type { Service } from './service.ts';
import { wrapperFor } from './wrapper.ts';

/** The servers and variables that a repository's commands get. */
export interface Services {
  running: Service[];
  /** Their programs. A server that the policy lists is here even if it cannot run, with its problem. */
  toolchain: Toolchain;
  env: Record<string, string>;
  /** Absent if there is nothing to tell. */
  report?: ServicesReport;
  /** For a cache's key. */
  identity?: unknown;
}

/** A command's environment, with the servers running around it. */
export function withServices(
  usual: CommandEnv,
  { running, toolchain, env }: Services,
  sandbox: Sandbox,
): CommandEnv {
  const programs = toolchainEnv(toolchain, sandbox);
  return {
    env: { ...usual.env, ...env },
    pathFirst: [...new Set([...programs.pathFirst, ...usual.pathFirst])],
    tools: [...new Set([...programs.tools, ...(usual.tools ?? [])])],
    ...(running.length > 0 && {
      wrapper: wrapperFor(running, sandbox),
      loopbackNames: running.flatMap(({ hostNames }) => hostNames),
    }),
  };
}
