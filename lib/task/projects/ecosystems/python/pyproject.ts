import { parse } from 'smol-toml';
import { z } from 'zod';
import { parsed } from '../../manifests.ts';

const Strings = z.array(z.string()).default([]);
const Table = z.record(z.string(), z.unknown()).default({});
const Group = z.array(z.union([z.string(), z.object({ 'include-group': z.string() })]));

const Poetry = z.object({
  'package-mode': z.boolean().optional(),
  dependencies: Table,
  'dev-dependencies': Table,
  extras: Table,
  group: z.record(z.string(), z.object({ dependencies: Table })).default({}),
});

const Pyproject = z.object({
  'build-system': z.unknown().optional(),
  project: z
    .object({
      name: z.string().default(''),
      dynamic: Strings,
      dependencies: Strings,
      'optional-dependencies': z.record(z.string(), Strings).default({}),
    })
    .optional(),
  'dependency-groups': z.record(z.string(), Group).default({}),
  tool: z
    .object({
      poetry: Poetry.optional(),
      uv: z.object({ package: z.boolean().optional(), 'dev-dependencies': Strings }).optional(),
    })
    .default({}),
});
type Pyproject = z.infer<typeof Pyproject>;

const FOR_TESTS = /^(dev|develop|development|test|tests|testing)$/i;

export interface PythonProject {
  /** Whether pip can build it. Otherwise only what it needs is installed. */
  isPackage: boolean;
  extras: string[];
  /** Those that installing the package would not bring. */
  requirements: string[];
}

export function readPyproject(text: string | undefined, hasSetupScript: boolean): PythonProject {
  const file = Pyproject.safeParse(parsed(parse, text)).data;
  if (!file) return { isPackage: true, extras: [], requirements: [] };
  const { project, tool } = file;
  const optional = project?.['optional-dependencies'] ?? {};
  const extras = forTests({ ...optional, ...tool.poetry?.extras });
  const development = [
    ...forTests(file['dependency-groups']).flatMap((name) => groupOf(file, name, [])),
    ...(tool.uv?.['dev-dependencies'] ?? []),
    ...poetryNames(tool.poetry?.['dev-dependencies']),
    ...forTests(tool.poetry?.group ?? {}).flatMap((name) =>
      poetryNames(tool.poetry?.group[name]?.dependencies),
    ),
  ];
  if (isPackage(file, hasSetupScript)) return { isPackage: true, extras, requirements: development };
  const needed = [
    ...(project?.dependencies ?? []),
    ...poetryNames(tool.poetry?.dependencies),
    ...extras.flatMap((name) => optional[name] ?? []),
    ...development,
  ];
  // An extra may name the project itself, which pip would look for in the index.
  const requirements = needed.filter((line) => nameOf(line) !== nameOf(project?.name ?? ''));
  return { isPackage: false, extras: [], requirements };
}

function isPackage({ project, tool, ...file }: Pyproject, hasSetupScript: boolean): boolean {
  if (tool.poetry?.['package-mode'] === false || tool.uv?.package === false) return false;
  if (hasSetupScript || tool.uv?.package || project?.dynamic.includes('dependencies')) return true;
  return file['build-system'] !== undefined && (project ?? tool.poetry) !== undefined;
}

function forTests(table: object): string[] {
  return Object.keys(table).filter((name) => FOR_TESTS.test(name));
}

/** Spelt out here, since older pips do not know dependency groups. */
function groupOf(file: Pyproject, name: string, seen: string[]): string[] {
  if (seen.includes(name)) return [];
  // `seen` is shared, so that a group is read once however often it is included.
  seen.push(name);
  const groups = new Map(Object.entries(file['dependency-groups']));
  return (groups.get(name) ?? []).flatMap((item) =>
    typeof item === 'string' ? item : groupOf(file, item['include-group'], seen),
  );
}

/** Names alone: pip does not read Poetry's constraints. One from a folder or a repository is not in the index. */
function poetryNames(table: Record<string, unknown> = {}): string[] {
  const isElsewhere = (spec: unknown): boolean => ['path', 'git', 'url'].some((key) => key in Object(spec));
  return Object.keys(table).filter((name) => name !== 'python' && !isElsewhere(table[name]));
}

function nameOf(requirement: string): string {
  return (/^[\w.-]*/.exec(requirement.trim())?.[0] ?? '').toLowerCase().replace(/[_.-]+/g, '-');
}
