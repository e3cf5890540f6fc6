import { posix } from 'node:path';
import { collidesWith, type GitPath, gitPath, under } from '../../infra/git/paths.ts';
import { file, MODE, type TreeEdit } from '../../infra/git/trees.ts';
import type { Harness, OfferedSkill } from '../harness/materialise.ts';

/** Outside the project's own files, so that its checks and its patches have none of them. */
export const HARNESS_SKILLS = '.lathe/skills';
export const ROOT_NOTES: string[] = ['CLAUDE.md', 'AGENTS.md'];
const SKILL_HOMES = ['.claude/skills', '.agents/skills'];

/**
 * The harness in the workspace. It takes the places where the CLIs look only if the project leaves them free.
 * Its instructions are there only for a runner that has to find them.
 */
export function harnessFiles(
  { instructions, skills }: Harness,
  { taken, findsInstructions }: { taken: GitPath[]; findsInstructions: boolean },
): TreeEdit[] {
  const isTaken = collidesWith(taken);
  const notes = findsInstructions ? ROOT_NOTES.map((name) => file(name, instructions)) : [];
  return [
    ...[...notes, ...skills.flatMap(linksTo)].filter(({ path }) => !isTaken(path)),
    ...skills.flatMap(filesOf),
  ];
}

export function folderInWorkspace({ offeredAs }: OfferedSkill): string {
  return `${HARNESS_SKILLS}/${offeredAs}`;
}

function filesOf(skill: OfferedSkill): TreeEdit[] {
  return skill.contents.map((each) => ({ ...each, path: under(folderInWorkspace(skill), each.path) }));
}

function linksTo(skill: OfferedSkill): TreeEdit[] {
  return SKILL_HOMES.map((home) => ({
    path: gitPath(`${home}/${skill.offeredAs}`),
    mode: MODE.link,
    content: posix.join('../..', folderInWorkspace(skill)),
  }));
}
