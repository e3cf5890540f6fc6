import { posix } from 'node:path';
import type { Policy } from '../../domain/policy/policy.ts';
import type { CommandEnv, Place, SandboxPaths } from '../../infra/sandbox/sandbox.ts';
import { ECOSYSTEMS } from '../projects/ecosystems/all.ts';
import { MAIN_VENV } from '../projects/ecosystems/python/venv.ts';
import { findProjects } from '../projects/find-projects.ts';
import { type Manifests, wordsOf } from '../projects/manifests.ts';
import { ownerOf } from '../projects/members.ts';
import { artifactsOf, inFolder, type Project } from '../projects/project.ts';

/** Other manifests that a repository's own commands are likely to read without naming them. */
const OTHER_INPUTS =
  /(^|\/)([Mm]akefile|[Jj]ustfile|Gemfile|composer\.json|pom\.xml|mix\.exs|deno\.jsonc?|\.tool-versions|[^/]+\.(lockb?|gradle(\.kts)?|csproj|gemspec))$/;

/** Each of these would be a request to a host that setup had no other use for. */
const QUIET = {
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  YARN_ENABLE_TELEMETRY: '0',
};

/** How one commit is set up. */
export interface InstallPlan {
  projects: Project[];
  /** None, if there is nothing to install. */
  commands: string[];
  /** The same, by project. A repository's own commands are one step, with no project. */
  steps: { project?: Project; commands: string[] }[];
  /** What the sandbox must have, beside the projects' programs. */
  tools: string[];
  /** The worker's programs whose versions the result may depend on, though no project needs them. */
  mayCall: string[];
  /** The tracked files that the result depends on. */
  inputs: string[];
  /** The result may hold a version that comes from git's tags. */
  readsTags: boolean;
  /** Whether an untracked path is part of the result. */
  keeps(place: Place, path: string): boolean;
  artifacts: string[];
  /** Those that the repository's settings name. */
  variables: string[];
  /** For the HOME of every sandbox, by path. */
  homeFiles: Record<string, string>;
  /** For a command in a project's folder. Where projects differ, that one's variables and programs win. */
  commandEnv(inside: SandboxPaths, folder?: string): CommandEnv;
}

type Method = Omit<
  InstallPlan,
  'projects' | 'commands' | 'artifacts' | 'variables' | 'homeFiles' | 'commandEnv'
>;

/** Whether a path in HOME is part of a package manager's store of downloads. */
export function isDownload(path: string): boolean {
  return ECOSYSTEMS.some(({ downloads }) => downloads?.test(path));
}

export function installPlanFor(setup: Policy['setup'], manifests: Manifests): InstallPlan {
  const { projects } = findProjects(manifests);
  const installed = projects.filter(({ install }) => install);
  const method = setup === 'auto' ? automatic(installed, manifests) : custom(setup, installed, manifests);
  const commands = method.steps.flatMap((step) => step.commands);
  const installs = commands.length > 0;
  return {
    ...method,
    commands,
    projects,
    artifacts: [...new Set(projects.flatMap(artifactsOf))],
    variables: projects.flatMap(({ variables = [] }) => variables),
    homeFiles: Object.assign({}, ...projects.map(({ ecosystem }) => ecosystem.homeFiles)),
    commandEnv(inside, folder = '') {
      const ownFirst = projects.toSorted((a, b) => Number(b.folder === folder) - Number(a.folder === folder));
      const { env, pathFirst } = envOf(ownFirst, inside, setup === 'auto');
      const usual = setup === 'auto' ? ['.local/bin'] : [`${MAIN_VENV}/bin`, '.local/bin'];
      const inHome = installs ? usual.map((path) => `${inside.home}/${path}`) : [];
      return {
        env: installs || projects.length > 0 ? { ...QUIET, ...env } : {},
        pathFirst: [...new Set([...pathFirst, ...inHome])],
      };
    },
  };
}

/** The earlier project wins. A later one of its language stays off PATH, where its interpreter would hide the toolchain's. */
function envOf(projects: Project[], { workspace, home }: SandboxPaths, isAutomatic: boolean): CommandEnv {
  const parts = projects.map((project) => {
    const { env, pathFirst = [] } =
      project.env?.({ project: posix.join(workspace, project.folder), home }) ?? {};
    const isFirst = project === projects.find(({ ecosystem }) => ecosystem === project.ecosystem);
    return {
      env: { ...env, ...(isAutomatic && project.install?.env?.(home)) },
      pathFirst: isFirst ? pathFirst : [],
    };
  });
  return {
    env: Object.assign({}, ...parts.map(({ env }) => env).reverse()),
    pathFirst: parts.flatMap(({ pathFirst }) => pathFirst),
  };
}

function automatic(projects: Project[], { paths }: Manifests): Method {
  const ecosystems = [...new Set(projects.map(({ ecosystem }) => ecosystem))];
  const isNamed = namedBy(projects);
  return {
    steps: projects.map((project) => ({
      project,
      commands: project.install?.commands.map((line) => inFolder(project.folder, line)) ?? [],
    })),
    tools: [],
    mayCall: [],
    inputs: [...paths].filter((path) => isNamed(path) || ecosystems.some(({ inputs }) => inputs.test(path))),
    readsTags: projects.some(({ install }) => install?.readsTags),
    keeps: (place, path) => ecosystems.some(({ keeps }) => keeps[place]?.test(path)),
  };
}

function custom(commands: string[], projects: Project[], { paths }: Manifests): Method {
  const words = new Set(commands.flatMap(wordsOf).map(posix.normalize));
  const isNamed = namedBy(projects);
  const patterns = [OTHER_INPUTS, ...ECOSYSTEMS.map(({ inputs }) => inputs)];
  // Only the first program is sure to come from the sandbox: a later one may be installed on the way.
  const tools = /^\s*(\w[\w.+-]*)(\s+[^\s(]|\s*$)/.exec(commands[0] ?? '')?.slice(1, 2) ?? [];
  return {
    steps: [{ commands }],
    tools,
    mayCall: ['node', 'python3'],
    inputs: [...paths].filter(
      (path) => words.has(path) || isNamed(path) || patterns.some((pattern) => pattern.test(path)),
    ),
    readsTags: true,
    keeps: () => true,
  };
}

/** Tells whether a path is one that the projects' installs name, or lies below one. */
function namedBy(projects: Project[]): (path: string) => boolean {
  const names = projects.flatMap(({ folder, install }) =>
    (install?.named ?? []).map((name) => posix.join(folder, name, '.')),
  );
  const named = new Set(names);
  return (path) => named.has('.') || named.has(path) || ownerOf(path, named) !== '';
}
