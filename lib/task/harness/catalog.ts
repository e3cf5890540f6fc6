import { type PolicyProblem, problemIn, shown, sizeProblem } from '../../domain/policy/policy-problem.ts';
import { parseYaml, type YamlFormat } from '../../domain/policy/policy-yaml.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { isOrdinaryFile, type Listed, listFiles } from '../../infra/git/listing.ts';
import { readBlobs } from '../../infra/git/objects.ts';
import { UserError } from '../../util/user-error.ts';
import { type DefaultFile, defaultWorkflows, isDefault, PROFILES, WORKFLOWS } from './defaults.ts';
import { MAX_FILE_BYTES, PROFILE_FORMAT, type Profile, WORKFLOW_FORMAT, type Workflow } from './formats.ts';

/** The workflows and verification profiles of a harness. */
export interface Catalog {
  workflows: Workflow[];
  profiles: Profile[];
}

type SourceFile = Omit<DefaultFile, 'id'>;

const MAX_FILES = 20;
const SHOWN_PROBLEMS = 3;
/** Notes for people, and what editors and file managers leave. */
const NOT_READ = /(^|\/)\.|\.md$|~$/i;

/** The workflows and profiles of a control commit or tree. Where it has no workflows, the defaults hold. */
export async function readCatalog(dir: GitDir, controlSha: string | undefined): Promise<Catalog> {
  const listed = controlSha ? await listFiles(dir, controlSha, [WORKFLOWS, PROFILES]) : [];
  return {
    workflows: parseAll(await filesIn(dir, WORKFLOWS, listed, await defaultWorkflows()), WORKFLOW_FORMAT),
    profiles: parseAll(await filesIn(dir, PROFILES, listed, []), PROFILE_FORMAT),
  };
}

async function filesIn(
  dir: GitDir,
  folder: string,
  listed: Listed[],
  defaults: DefaultFile[],
): Promise<SourceFile[]> {
  if (listed.some(({ name }) => name === folder)) throw broken(`${folder} must be an ordinary folder.`);
  const inside = listed.filter(({ name }) => name.startsWith(`${folder}/`));
  if (inside.length === 0) return defaults;
  const entries = inside.filter(({ name }) => !NOT_READ.test(name.slice(folder.length + 1)));
  if (entries.length > MAX_FILES) throw broken(`${folder} has more than ${MAX_FILES} files. Delete some.`);
  for (const entry of entries) checkEntry(entry, folder);

  // Most are still the defaults, which git need not be asked for.
  const known = new Map(defaults.map(({ id, content }) => [id, content]));
  const edited = entries.map(({ id }) => id).filter((id) => !known.has(id));
  const contents = new Map([...known, ...(await readBlobs(dir, edited))]);
  return entries.flatMap(({ name: path, id }) => {
    const content = contents.get(id) ?? Buffer.alloc(0);
    return isDefault(path, content) ? defaults.filter((today) => today.path === path) : { path, content };
  });
}

/** A file that was passed over in silence would leave its writer believing that it holds. */
function checkEntry(entry: Listed, folder: string): void {
  const name = entry.name.slice(folder.length + 1);
  const path = `${folder}/${shown(name)}`;
  if (!isOrdinaryFile(entry)) throw broken(`${path} is a link or a submodule. Put the file itself there.`);
  if (name.includes('/')) throw broken(`${path} is in a subfolder. Move it up, or delete it.`);
  if (!/^[^\p{C}]+\.ya?ml$/iu.test(name)) throw broken(`${path} must be named like my-name.yaml. Rename it.`);
  if (entry.size > MAX_FILE_BYTES) throw invalid(path, [sizeProblem(MAX_FILE_BYTES)]);
}

function parseAll<T extends { id: string }>(
  files: SourceFile[],
  format: YamlFormat<T>,
): (T & { source: string })[] {
  const byId = new Map<string, T & { source: string }>();
  for (const { path, content } of files) {
    const parsed = parseYaml(content, format);
    if ('problems' in parsed) throw invalid(path, parsed.problems);
    const { data, lineOf } = parsed;
    const other = byId.get(data.id);
    if (other) {
      const message = `${other.source} has the id "${data.id}" too. Give each its own.`;
      throw invalid(path, [{ line: lineOf(['id']), key: 'id', message }]);
    }
    byId.set(data.id, { ...data, source: path });
  }
  return [...byId.values()];
}

function invalid(path: string, problems: PolicyProblem[]): UserError {
  const lines = problems.map((problem) => problemIn(path, problem));
  const more = lines.length > SHOWN_PROBLEMS ? [`And ${lines.length - SHOWN_PROBLEMS} more.`] : [];
  return broken([...lines.slice(0, SHOWN_PROBLEMS), ...more].join('\n'));
}

function broken(cause: string): UserError {
  return new UserError(`The harness on the control branch is not valid.\n${cause}`);
}
