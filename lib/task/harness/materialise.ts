import { isUtf8 } from 'node:buffer';
import type { Layer } from '../../domain/outcome/skill-use.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { isOrdinaryFile, listFiles } from '../../infra/git/listing.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { type GitPath, under } from '../../infra/git/paths.ts';
import { file, type TreeEdit, type TreeEntry } from '../../infra/git/trees.ts';
import { UserError } from '../../util/user-error.ts';
import { defaultInstructions, isDefault, LEDGER, type Runtime, SKILLS } from './defaults.ts';
import { readSkills, type StoredSkill } from './skills.ts';

/** For each layer, a commit or a tree that is laid out like the control branch. */
type Layers = Partial<Record<Layer, string>>;

/** A skill that an agent is given. */
export interface OfferedSkill extends StoredSkill {
  layer: Layer;
}

/** The harness of a control commit, as the files that each agent CLI looks for. */
export async function harnessFiles(
  dir: GitDir,
  controlSha: string | undefined,
  runtime: Runtime = 'task',
  globalSkills?: string,
): Promise<TreeEdit[]> {
  const { path, content } = await defaultInstructions(runtime);
  const [own] = controlSha ? await readFiles(dir, [`${controlSha}:${path}`]) : [];
  const instructions = own && !isDefault(path, own) ? own : content;
  if (!isUtf8(instructions) || instructions.includes(0)) {
    throw new UserError(`${path} on the control branch is not UTF-8. Save it as UTF-8.`);
  }
  const skills =
    runtime === 'task' ? await skillFiles(dir, { project: controlSha, global: globalSkills }) : [];
  return [
    file('CLAUDE.md', instructions),
    file('AGENTS.md', instructions),
    ...['.claude/skills', '.agents/skills'].flatMap((home) =>
      skills.map((entry) => ({ ...entry, path: under(home, entry.path) })),
    ),
  ];
}

/** A project's skill hides a global one of the same name. */
export async function offeredSkills(dir: GitDir, layers: Layers): Promise<OfferedSkill[]> {
  const inLayer = async (layer: Layer): Promise<OfferedSkill[]> =>
    (layers[layer] ? await readSkills(dir, layers[layer]) : []).map((skill) => ({ ...skill, layer }));
  const [own, global] = [await inLayer('project'), await inLayer('global')];
  return [...own, ...global.filter(({ name }) => !own.some((taken) => taken.name === name))];
}

/** By path in the skills folder. A ledger is for people: its evidence has not been judged as an instruction. */
async function skillFiles(dir: GitDir, layers: Layers): Promise<TreeEntry[]> {
  const filesOf = async (tree: string | undefined): Promise<TreeEntry[]> =>
    (tree ? await listFiles(dir, tree, [`${SKILLS}/`]) : [])
      .map(({ mode, id, path }) => ({ mode, id, path: path.slice(SKILLS.length + 1) as GitPath }))
      .filter(
        (entry) => !entry.path.startsWith('.') && !entry.path.endsWith(`/${LEDGER}`) && isOrdinaryFile(entry),
      );
  const own = await filesOf(layers.project);
  const taken = new Set(own.map(({ path }) => path.split('/')[0]));
  return [...own, ...(await filesOf(layers.global)).filter(({ path }) => !taken.has(path.split('/')[0]))];
}
