import type { Mirror } from '../../../infra/git/mirror.ts';
import { UserError } from '../../../util/user-error.ts';
import { type Checks, chooseChecks } from '../../checks/choose-checks.ts';
import { type Catalog, readCatalog } from '../../harness/catalog.ts';
import { readManifests } from '../../projects/read-manifests.ts';
import { lackOf, type MissingTool } from '../../toolchains/toolchain.ts';
import { MODES } from '../modes.ts';
import type { Task } from '../task.ts';
import type { Method } from './prepared.ts';

export async function methodFor(task: Task, mirror: Mirror): Promise<Method> {
  const catalog = await catalogOf(task, mirror);
  const wanted = task.plan?.workflow?.id ?? task.workflow;
  const chosen = catalog.workflows.filter(({ id }) => id === wanted);
  const offered = MODES[task.mode].mergesBase ? [] : catalog.workflows;
  return {
    workflows: chosen.length > 0 ? chosen : offered,
    checks: await checksOf(task, mirror, catalog, { trees: [task.source.head.sha] }),
  };
}

export async function catalogOf({ source: { control } }: Task, mirror: Mirror): Promise<Catalog> {
  if (control.sha) await mirror.obtain(control.sha, `refs/heads/${control.branch}`);
  return readCatalog(mirror, control.sha);
}

/** From the projects' manifests, and from the policy and the control branch, which the agent cannot write to. */
export async function checksOf(
  { policy }: Pick<Task, 'policy'>,
  mirror: Mirror,
  { profiles }: Catalog,
  { trees, changed }: { trees: string[]; changed?: string[] },
): Promise<Checks> {
  const manifests = await Promise.all([...new Set(trees)].map((tree) => readManifests(mirror, tree)));
  return chooseChecks(policy, profiles, manifests, changed);
}

/** The programs that the profiles name. Those of the projects are in a commit's toolchain. */
export function prerequisitesOf({ policy }: Pick<Task, 'policy'>, { profiles, commands }: Checks): string[] {
  if (policy.verify !== 'auto' || commands.length === 0) return [];
  return profiles.flatMap(({ prerequisites }) => prerequisites);
}

export const TOOL_REMEDIES: string =
  'In .github/lathe.yml, you can name another version under `tools`, or set `setup` and `verify` to other commands.\n' +
  "Lathe's operator can name a mirror in LATHE_CONDA_CHANNEL, or a program's folder in LATHE_SANDBOX_PATHS.";

export function missingToolsError(tools: MissingTool[]): UserError {
  return new UserError(`${lackOf(tools)}\n\nNo agent was started.\n${TOOL_REMEDIES}`);
}
