import type { CommandResult } from '../../domain/outcome/commands.ts';
import type { ToolUse } from '../../domain/outcome/tools.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { CommandEnv, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { COMMANDS } from './installers.ts';
import { programNamed } from './programs.ts';
import type { Want } from './wants.ts';

/** What became of a want. */
export interface Tool {
  want: Want;
  /** Absent if the commands have no such program. */
  version?: string;
  /** Where it was installed, on the host. Absent for the worker's own. */
  prefix?: string;
  /** It came with the program that it runs on, which was installed. */
  isBundled?: boolean;
  /** Its version is not one that was asked for. */
  isStandIn?: boolean;
  /** Why the want is not met, not even by a release of the same line. */
  problem?: string;
}

/** The programs of one commit. */
export type Toolchain = Tool[];

/** A program that a run cannot do without, and cannot have. */
export interface MissingTool {
  /** With the version, and the file that asked. */
  what: string;
  reason?: string;
}

/** For commands in a folder, which have the variables `given`. They get its own programs, and any others from the root or the next project. */
export function toolchainEnv(
  toolchain: Toolchain,
  sandbox: Sandbox,
  folder = '',
  given: Record<string, string> = {},
): Required<Pick<CommandEnv, 'env' | 'pathFirst' | 'tools'>> {
  const ownFirst = toolchain.toSorted(
    (a, b) => Number(b.want.folder === folder) - Number(a.want.folder === folder),
  );
  const chosen = ownFirst.filter(
    (tool) => tool === ownFirst.find(({ want }) => want.name === tool.want.name),
  );
  // Node comes with an npm, which must not hide the one that the project pins.
  const installed = chosen
    .flatMap(({ want: { program }, prefix, version = '' }) =>
      prefix ? { program, version, prefix: sandbox.toolPath(prefix) } : [],
    )
    .toSorted((a, b) => Number(Boolean(b.program.runsOn)) - Number(Boolean(a.program.runsOn)));
  const variables = installed.map(({ program, ...facts }) =>
    program.env?.({ ...facts, home: sandbox.paths.home, given }),
  );
  return {
    env: Object.assign({}, ...variables),
    pathFirst: [...new Set(installed.map(({ prefix }) => `${prefix}/${COMMANDS}`))],
    // All of them, since what another project installed may link to its own.
    tools: [...new Set(toolchain.flatMap(({ prefix }) => prefix ?? []))],
  };
}

/** For a cache's key. */
export function identityOf(toolchain: Toolchain): unknown {
  return toolchain.map(({ want, version, prefix }) => [want.name, want.folder, version, prefix]);
}

/** `needed` are programs that the run cannot do without either. */
export function missingIn(toolchain: Toolchain, needed: string[] = []): MissingTool[] {
  const names = needed.map((key) => programNamed(key)?.names[0]);
  const missing = toolchain.flatMap(({ want: { name, asked, isRequired }, version, problem }) => {
    if (!problem || !(isRequired || (!version && names.includes(name)))) return [];
    const what = asked ? `${name} ${asked.version} (from ${asked.file})` : name;
    return { what, reason: version ? `${problem}\n${ownOffer(name, version)}` : problem };
  });
  return [...new Map(missing.map((each) => [each.what, each])).values()];
}

function ownOffer(name: string, version: string): string {
  return `The worker has ${name} ${version}. To use that, add \`tools: { ${name}: system }\` to ${POLICY_PATH}.`;
}

export function lackOf(missing: MissingTool[]): string {
  const all = new Intl.ListFormat('en').format(missing.map(({ what }) => what));
  const reasons = new Set(missing.flatMap(({ reason }) => reason ?? []));
  return [`The sandbox lacks ${all}, which this project's setup or tests need.`, ...reasons].join('\n');
}

/** In the form of a failed line of setup, for a commit whose run is under way. */
export function failureIn(toolchain: Toolchain): CommandResult | undefined {
  const [missing] = missingIn(toolchain);
  return (
    missing && { command: `install ${missing.what}`, failure: 'failed', output: missing.reason ?? '', ms: 0 }
  );
}

export function usesOf(toolchain: Toolchain): ToolUse[] {
  return toolchain.map(({ want: { name, folder, asked }, version, prefix, isBundled, isStandIn }) => ({
    program: name,
    ...(folder && { folder }),
    ...(version ? { version, origin: prefix || isBundled ? 'installed' : 'worker' } : { origin: 'missing' }),
    ...(asked && { asked }),
    ...(isStandIn && { isStandIn }),
  }));
}
