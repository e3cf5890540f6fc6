import { isUtf8 } from 'node:buffer';
import { UserError } from '../config/user-error.ts';
import type { GitDir } from '../git/git.ts';
import { readFiles } from '../git/objects.ts';
import { type GitPath, under } from '../git/paths.ts';
import { file, type TreeEdit, type TreeEntry } from '../git/trees.ts';
import { defaultInstructions, type Runtime, TASK_HARNESS } from './defaults.ts';
import { isOrdinaryFile, listFiles } from './listing.ts';

const SKILLS = `${TASK_HARNESS}/skills/`;

/** The harness of a control commit, as the files that each agent CLI looks for. */
export async function harnessFiles(
  dir: GitDir,
  controlSha: string | undefined,
  runtime: Runtime = 'task',
): Promise<TreeEdit[]> {
  const { path, content } = await defaultInstructions(runtime);
  const [instructions = content] = controlSha ? await readFiles(dir, [`${controlSha}:${path}`]) : [];
  if (!isUtf8(instructions) || instructions.includes(0)) {
    throw new UserError(`${path} on the control branch is not UTF-8. Save it as UTF-8.`);
  }
  const skills = controlSha && runtime === 'task' ? await liveSkills(dir, controlSha) : [];
  return [
    file('CLAUDE.md', instructions),
    file('AGENTS.md', instructions),
    ...['.claude/skills', '.agents/skills'].flatMap((home) =>
      skills.map((entry) => ({ ...entry, path: under(home, entry.path) })),
    ),
  ];
}

/** Their files, by path in the skills folder. */
export async function liveSkills(dir: GitDir, controlSha: string): Promise<TreeEntry[]> {
  return (await listFiles(dir, controlSha, [SKILLS]))
    .map(({ mode, id, path }) => ({ mode, id, path: path.slice(SKILLS.length) as GitPath }))
    .filter((entry) => !entry.path.startsWith('.') && isOrdinaryFile(entry));
}
