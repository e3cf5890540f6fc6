import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../config/package.ts';
import type { Clone } from './clone.ts';

export const SKILL_HOMES = [
  { agent: 'Claude Code', path: '.claude/skills/lathe-cli' },
  { agent: 'Codex', path: '.codex/skills/lathe-cli' },
] as const;

/** The user's first checkout, unless it has the skill already. */
export async function checkoutWantingSkill(clone: Clone): Promise<string | undefined> {
  const checkout = (await clone.worktrees()).find(({ path }) => path !== clone.controlFolder)?.path;
  return checkout && !SKILL_HOMES.some(({ path }) => existsSync(join(checkout, path))) ? checkout : undefined;
}

export function addHelperSkill(folder: string): Promise<void> {
  return cp(packagePath('skills', 'lathe-cli'), folder, { recursive: true, force: false });
}
