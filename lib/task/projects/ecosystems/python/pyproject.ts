import { parse } from 'smol-toml';
import { z } from 'zod';
import { parsed } from '../../manifests.ts';

/** What a group, an extra or a requirements file for tests is called. */
export const FOR_TESTS = 'dev|develop|development|test|tests|testing';

const Strings = z.array(z.string()).catch([]);
const Table = z.record(z.string(), z.unknown()).catch({});
const Lists = z.record(z.string(), Strings).catch({});
const Group = z.array(z.union([z.string(), z.object({ 'include-group': z.string() })])).catch([]);

const Poetry = z.looseObject({
  name: z.string().optional(),
  dependencies: Table,
  'dev-dependencies': Table,
  extras: Lists,
  group: z
    .record(z.string(), z.object({ optional: z.boolean().catch(false), dependencies: Table }))
    .catch({}),
});

const Uv = z.looseObject({
  'dev-dependencies': Strings,
  'default-groups': z.union([z.literal('all'), z.array(z.string())]).catch(['dev']),
  conflicts: z.array(z.array(z.record(z.string(), z.string()))).catch([]),
  sources: Table,
  workspace: z.object({ members: Strings, exclude: Strings }).optional(),
});

const File = z.object({
  'build-system': z.object({ 'build-backend': z.string().catch('') }).optional(),
  project: z
    .object({
      name: z.string().catch(''),
      'requires-python': z.string().catch(''),
      dynamic: Strings,
      dependencies: Strings,
      'optional-dependencies': Lists,
    })
    .optional(),
  'dependency-groups': z.record(z.string(), Group).catch({}),
  tool: z
    .looseObject({
      poetry: Poetry.optional(),
      uv: Uv.optional(),
      pdm: z.object({ 'dev-dependencies': Lists }).optional(),
    })
    .default({}),
});
type File = z.infer<typeof File>;

/** A set of requirements that can be installed or left out. */
export interface Option {
  kind: 'group' | 'extra';
  name: string;
  requirements: string[];
  /** The groups that it takes in. */
  includes?: string[];
}

/** What a pyproject.toml declares, whichever tool's tables it uses. */
export interface Pyproject {
  /** Normalized, or empty if it declares no project. */
  name: string;
  /** Whether it can be built. Otherwise only what it needs is installed. */
  isPackage: boolean;
  backend: string;
  /** The versions that it runs on, or empty. */
  python: string;
  dependencies: string[];
  options: Option[];
  /** Other folders that are installed as copies. */
  copied: string[];
  tool: File['tool'];
}

/** One that cannot be read counts as a package, so that the installer says what is wrong with it. */
export function readPyproject(text: string | undefined, hasSetupScript: boolean): Pyproject {
  const read = File.safeParse(parsed(parse, text)).data;
  const file = read ?? File.parse({});
  const { project, tool } = file;
  const poetryGroups = Object.values(tool.poetry?.group ?? {}).map(({ dependencies }) => dependencies);
  return {
    name: packageOf(project?.name ?? tool.poetry?.name ?? ''),
    isPackage: !read || isPackage(file, hasSetupScript),
    backend: file['build-system']?.['build-backend'] ?? '',
    python: project?.['requires-python'] ?? '',
    dependencies: [...(project?.dependencies ?? []), ...poetryNames(tool.poetry?.dependencies)],
    options: optionsOf(file),
    copied: [tool.uv?.sources, tool.poetry?.dependencies, ...poetryGroups].flatMap(copiedIn),
    tool,
  };
}

/** The normalized name of the package that a requirement asks for. */
export function packageOf(requirement: string): string {
  return (/^[\w.-]*/.exec(requirement.trim())?.[0] ?? '').toLowerCase().replace(/[_.-]+/g, '-');
}

function isPackage({ project, tool, ...file }: File, hasSetupScript: boolean): boolean {
  if (tool.poetry?.['package-mode'] === false || tool.uv?.package === false) return false;
  if (hasSetupScript || tool.uv?.package || project?.dynamic.includes('dependencies')) return true;
  return file['build-system'] !== undefined && (project ?? tool.poetry) !== undefined;
}

function optionsOf({ project, tool, ...file }: File): Option[] {
  const from = (kind: Option['kind'], lists: Record<string, string[]> = {}): Option[] =>
    Object.entries(lists).map(([name, requirements]) => ({ kind, name, requirements }));
  const dev = [...(tool.uv?.['dev-dependencies'] ?? []), ...poetryNames(tool.poetry?.['dev-dependencies'])];
  return [
    ...Object.entries(file['dependency-groups']).map(
      ([name, items]): Option => ({
        kind: 'group',
        name,
        requirements: items.filter((item) => typeof item === 'string'),
        includes: items.flatMap((item) => (typeof item === 'string' ? [] : item['include-group'])),
      }),
    ),
    ...Object.entries(tool.poetry?.group ?? {}).flatMap(([name, { dependencies }]) =>
      from('group', { [name]: poetryNames(dependencies) }),
    ),
    ...from('group', dev.length > 0 ? { dev } : {}),
    ...from('group', tool.pdm?.['dev-dependencies']),
    ...from('extra', { ...tool.poetry?.extras, ...project?.['optional-dependencies'] }),
  ];
}

/** Names alone: pip does not read Poetry's constraints. One from a folder or a repository is not in the index. */
function poetryNames(table: Record<string, unknown> = {}): string[] {
  const isElsewhere = (spec: unknown): boolean => ['path', 'git', 'url'].some((key) => key in Object(spec));
  return Object.keys(table).filter((name) => name !== 'python' && !isElsewhere(table[name]));
}

const Local = z.object({
  path: z.string(),
  editable: z.boolean().optional(),
  develop: z.boolean().optional(),
});

function copiedIn(table: Record<string, unknown> = {}): string[] {
  return Object.values(table)
    .flat()
    .flatMap((source) => Local.safeParse(source).data ?? [])
    .flatMap(({ path, editable, develop }) => (editable || develop ? [] : path));
}
