import { CAUSES } from '../../domain/messages/result/unread-instructions.ts';
import type { Layer } from '../../domain/outcome/skill-use.ts';
import type { UnreadInstruction } from '../../domain/outcome/unread-instruction.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { isOrdinaryFile, listFiles } from '../../infra/git/listing.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { type GitPath, gitPath } from '../../infra/git/paths.ts';
import { file, type TreeEdit } from '../../infra/git/trees.ts';
import { UserError } from '../../util/user-error.ts';
import { decode } from '../instructions/text.ts';
import { defaultInstructions, isDefault, LEDGER, MANIFEST, type Runtime, SKILLS } from './defaults.ts';
import { readSkills, type StoredSkill } from './skills.ts';

/** A skill that an agent is given. */
export interface OfferedSkill extends StoredSkill {
  layer: Layer;
  /** Its name, unless the project has a skill of that name itself. */
  offeredAs: string;
  /** By path in its folder. */
  contents: TreeEdit[];
}

/** What the control branch has for an agent. */
export interface Harness {
  instructions: string;
  skills: OfferedSkill[];
  problems: UnreadInstruction[];
}

/** `globalSkills` is a commit or a tree that is laid out like the control branch. A skill of its own hides a global one. */
export async function readHarness(
  dir: GitDir,
  controlSha: string | undefined,
  runtime: Runtime = 'task',
  globalSkills?: string,
): Promise<Harness> {
  const instructions = await readInstructions(dir, controlSha, runtime);
  if (runtime === 'harness') return { instructions, skills: [], problems: [] };
  const [own, global] = [
    await readLayer(dir, controlSha, 'project'),
    await readLayer(dir, globalSkills, 'global'),
  ];
  const unhidden = global.skills.filter(({ name }) => !own.skills.some((taken) => taken.name === name));
  return {
    instructions,
    skills: [...own.skills, ...unhidden],
    problems: [...own.problems, ...global.problems],
  };
}

/** Both skills are given where the project has one of the same name. */
export function besideSkills(harness: Harness, projects: string[]): Harness {
  const names = [...projects, ...harness.skills.map(({ name }) => name)];
  const freeName = (name: string): string => (names.includes(name) ? freeName(`lathe-${name}`) : name);
  const skills = harness.skills.map((skill) =>
    projects.includes(skill.name) ? { ...skill, offeredAs: freeName(skill.name) } : skill,
  );
  return { ...harness, skills };
}

async function readInstructions(
  dir: GitDir,
  controlSha: string | undefined,
  runtime: Runtime,
): Promise<string> {
  const { path, content } = await defaultInstructions(runtime);
  const [own] = controlSha ? await readFiles(dir, [`${controlSha}:${path}`]) : [];
  const { text, problem } = decode(own && !isDefault(path, own) ? own : content);
  if (text === undefined || problem)
    throw new UserError(`${path} on the control branch ${CAUSES[problem ?? 'binary']}.`);
  return text;
}

async function readLayer(
  dir: GitDir,
  tree: string | undefined,
  layer: Layer,
): Promise<Omit<Harness, 'instructions'>> {
  const entries = (tree ? await listFiles(dir, tree, [`${SKILLS}/`]) : []).filter(
    ({ name }) => !name.startsWith(`${SKILLS}/.`),
  );
  const stored = tree && entries.length > 0 ? await readSkills(dir, tree) : [];
  const skills = stored
    .filter(({ manifest }) => manifest)
    .map((skill): OfferedSkill => {
      const folder = gitPath(`${SKILLS}/${skill.name}/`);
      const others = entries
        .filter((entry) => entry.path.startsWith(folder) && isOrdinaryFile(entry))
        .map(({ mode, id, path }) => ({ mode, id, path: path.slice(folder.length) as GitPath }))
        // A ledger is for people: its evidence has not been judged as an instruction.
        .filter(
          ({ path }) => path.toLowerCase() !== MANIFEST.toLowerCase() && !`/${path}`.endsWith(`/${LEDGER}`),
        );
      return {
        ...skill,
        layer,
        offeredAs: skill.name,
        contents: [file(MANIFEST, skill.manifest), ...others],
      };
    });
  const problems = [
    ...stored.flatMap(({ name, problem }) =>
      problem ? { path: `${SKILLS}/${name}/${MANIFEST}`, because: problem } : [],
    ),
    ...entries.flatMap((entry) =>
      isOrdinaryFile(entry) ? [] : { path: entry.name, because: 'link' as const },
    ),
  ];
  return { skills, problems };
}
