import { isDeepStrictEqual } from 'node:util';
import type { CommandResult, UnreadyProject } from '../../domain/outcome/commands.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { pathText } from '../../infra/git/paths.ts';
import type { TreeEntry } from '../../infra/git/trees.ts';
import { isInside } from '../projects/manifests.ts';
import { folderOf, nameOf, type Project } from '../projects/project.ts';
import { programNamed } from '../toolchains/programs.ts';
import { failureIn, type Toolchain } from '../toolchains/toolchain.ts';
import type { Want } from '../toolchains/wants.ts';
import type { CommitSetup } from './commit-setup.ts';
import type { InstallPlan } from './install-plan.ts';
import type { Shell } from './shell.ts';

/* Any project but the root's first is only Lathe's guess, so a run goes on without one that cannot be set up. */

type Commands = Pick<Policy, 'setup' | 'verify'>;

/** Something else must be left to check, and none of the policy's commands may enter such a project's folder. */
function canGoOn({ setup, verify }: Commands, projects: Project[], unready: UnreadyProject[]): boolean {
  if (unready.length === 0) return true;
  const [installs = [], checks = []] = [setup, verify].map((lines) => (lines === 'auto' ? [] : lines));
  const entered = [...installs, ...checks].map((line) => folderOf(line, projects));
  const [main] = projects.filter(({ folder }) => !folder).map(nameOf);
  if (unready.some(({ project, folder }) => (folder ? entered.includes(folder) : project === main)))
    return false;
  return checks.length > 0 || unready.length < projects.length;
}

/** The projects that a run does without for want of a program, and the rest of the toolchain, which it needs. */
export function partByTools(
  policy: Commands,
  projects: Project[],
  toolchain: Toolchain,
): { unready: UnreadyProject[]; needed: Toolchain } {
  const unready = projects.flatMap((project) => {
    const failed = failureIn(toolchain.filter(({ want }) => isFor(project, want)));
    return failed ? unreadyOf(project, failed) : [];
  });
  if (!canGoOn(policy, projects, unready)) return { unready: [], needed: toolchain };
  const needed = toolchain.filter(({ want }) => {
    const users = projects.filter((project) => isFor(project, want));
    return want.isStrict || users.length === 0 || users.some((project) => !isAmong(unready, project));
  });
  return { unready, needed };
}

function isFor({ folder, tools }: Project, want: Want): boolean {
  return (
    want.folder === folder &&
    (folder !== '' || tools.some((key) => programNamed(key)?.names[0] === want.name))
  );
}

function isAmong(unready: UnreadyProject[], project: Project): boolean {
  return unready.some((each) => each.project === nameOf(project));
}

/** Installs each project but those in `withoutTools`. The time limit is for them all. With `failed`, no run can go on. */
export async function installEach(
  { steps, projects }: InstallPlan,
  { policy, withoutTools }: { policy: Commands; withoutTools: UnreadyProject[] },
  shell: Shell,
  runLines: (shell: Shell, commands: string[]) => Promise<CommandResult[]>,
): Promise<{ failed: CommandResult } | { unready: UnreadyProject[]; isWhole: boolean }> {
  const deadline = Date.now() + shell.timeoutMs;
  const unready: UnreadyProject[] = [];
  const possible = steps.filter(({ project }) => !(project && isAmong(withoutTools, project)));
  let isWhole = possible.length === steps.length;
  for (const { project, commands } of possible) {
    const results = await runLines({ ...shell, timeoutMs: Math.max(0, deadline - Date.now()) }, commands);
    const failed = results.find(({ failure }) => failure);
    if (failed || results.some(({ output }) => project?.install?.incompleteWhen?.test(output)))
      isWhole = false;
    if (!failed) continue;
    if (!project) return { failed };
    unready.push(unreadyOf(project, failed));
    if (!canGoOn(policy, projects, [...withoutTools, ...unready])) return { failed };
  }
  return { unready, isWhole };
}

/** Whether a later commit differs in a project whose install failed. */
export function mayBeMended(unready: UnreadyProject[], tried: CommitSetup, later: CommitSetup): boolean {
  const filesIn = (folder: string, { tracked }: CommitSetup): TreeEntry[] =>
    tracked.filter(({ path }) => isInside(pathText(path), folder));
  return unready.some(({ folder }) => !isDeepStrictEqual(filesIn(folder, tried), filesIn(folder, later)));
}

function unreadyOf(project: Project, failed: CommandResult): UnreadyProject {
  return { project: nameOf(project), folder: project.folder, failed };
}
