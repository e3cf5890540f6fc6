import type { GitDir } from '../git/git.ts';
import { readFiles, resolve } from '../git/objects.ts';
import { under } from '../git/paths.ts';
import { file, listTree, MODE, type TreeEdit, type TreeEntry } from '../git/trees.ts';
import { defaultInstructions, TASK_HARNESS } from './defaults.ts';

/** The harness of a control commit, as the files that each agent CLI looks for. */
export async function harnessFiles(dir: GitDir, controlSha: string | undefined): Promise<TreeEdit[]> {
  const [edited] = controlSha ? await readFiles(dir, [`${controlSha}:${TASK_HARNESS}/instructions.md`]) : [];
  const instructions = edited ?? (await defaultInstructions());
  const skills = controlSha ? await liveSkills(dir, controlSha) : [];
  return [
    file('CLAUDE.md', instructions),
    file('AGENTS.md', instructions),
    ...['.claude/skills', '.agents/skills'].flatMap((home) =>
      skills.map((entry) => ({ ...entry, path: under(home, entry.path) })),
    ),
  ];
}

async function liveSkills(dir: GitDir, controlSha: string): Promise<TreeEntry[]> {
  const skills = await resolve(dir, `${controlSha}:${TASK_HARNESS}/skills`);
  const entries = skills ? await listTree(dir, skills) : [];
  return entries.filter(
    ({ path, mode }) => !path.startsWith('.') && mode !== MODE.link && mode !== MODE.submodule,
  );
}
