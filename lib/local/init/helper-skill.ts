import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../../util/package.ts';
import type { Clone } from '../clone/clone.ts';

/** Claude Code names a command after its skill's folder, so `/learn` needs a folder of its own. */
export const SKILL_HOMES = [
  { agent: 'Claude Code', folder: '.claude/skills', skills: ['lathe-cli', 'learn'] },
  { agent: 'Codex', folder: '.codex/skills', skills: ['lathe-cli'] },
] as const;

/** The user's first checkout, unless it has the skill already. */
export async function checkoutWantingSkill(clone: Clone): Promise<string | undefined> {
  const checkout = (await clone.worktrees()).find(({ path }) => path !== clone.controlFolder)?.path;
  return checkout && !SKILL_HOMES.some(({ folder }) => existsSync(join(checkout, folder, 'lathe-cli')))
    ? checkout
    : undefined;
}

/** Gives the folders that it made. One that the user has is left alone. */
export async function addHelperSkill(
  checkout: string,
  { folder, skills }: (typeof SKILL_HOMES)[number],
): Promise<string[]> {
  const missing = skills.filter((name) => !existsSync(join(checkout, folder, name)));
  for (const name of missing)
    await cp(packagePath('skills', name), join(checkout, folder, name), { recursive: true });
  return missing.map((name) => join(checkout, folder, name));
}
