import { posix } from 'node:path';
import type { Policy } from '../../domain/policy/policy.ts';
import type { CommandEnv, Place, SandboxPaths } from '../../infra/sandbox/sandbox.ts';
import { cargo } from '../projects/ecosystems/rust.ts';
import { type Ecosystem, type Manifests, wordsOf } from '../projects/ecosystem.ts';
import { go } from '../projects/ecosystems/go.ts';
import { node } from '../projects/ecosystems/node.ts';
import { python, VENV } from '../projects/ecosystems/python.ts';

const ECOSYSTEMS = [node, python, go, cargo];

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
  /** None, if there is nothing to install. */
  commands: string[];
  /** What the sandbox must have. */
  tools: string[];
  /** The programs whose versions the result depends on. */
  toolchain: string[];
  /** The tracked files that the result depends on. */
  inputs: string[];
  /** The result may hold a version that comes from git's tags. */
  readsTags: boolean;
  /** Whether an untracked path is part of the result. */
  keeps(place: Place, path: string): boolean;
  artifacts: string[];
  /** Those that the repository's settings name. */
  variables: string[];
  commandEnv(inside: SandboxPaths): CommandEnv;
}

type Method = Omit<InstallPlan, 'artifacts' | 'variables' | 'commandEnv'>;

export function isManifest(path: string): boolean {
  return ECOSYSTEMS.some(({ reads }) => reads.test(path));
}

/** Whether a path in HOME is part of a package manager's store of downloads. */
export function isDownload(path: string): boolean {
  return ECOSYSTEMS.some(({ downloads }) => downloads?.test(path));
}

export function installPlanFor(setup: Policy['setup'], manifests: Manifests): InstallPlan {
  const paths = [...manifests.paths];
  const ecosystems = ECOSYSTEMS.filter(({ marker }) => paths.some((path) => marker.test(path)));
  const method = setup === 'auto' ? automatic(ecosystems, manifests) : custom(setup, ecosystems, manifests);
  const installs = method.commands.length > 0;
  return {
    ...method,
    artifacts: ecosystems.flatMap(({ artifacts }) => artifacts),
    variables: ecosystems.flatMap((ecosystem) => ecosystem.variables?.(manifests) ?? []),
    commandEnv: (inside) => ({
      env: Object.assign(
        installs || ecosystems.length > 0 ? { ...QUIET } : {},
        setup === 'auto' && method.tools.includes('python3') && { VIRTUAL_ENV: `${inside.home}/${VENV}` },
        ...ecosystems.map((ecosystem) => ecosystem.env?.(manifests, inside)),
      ),
      pathFirst: installs ? [`${inside.home}/${VENV}/bin`, `${inside.home}/.local/bin`] : [],
    }),
  };
}

function automatic(ecosystems: Ecosystem[], manifests: Manifests): Method {
  const steps = ecosystems.flatMap((ecosystem) => {
    const install = ecosystem.install(manifests);
    return install ? [{ ...install, ecosystem }] : [];
  });
  const tools = steps.flatMap((step) => step.tools);
  const isNamed = within(steps.flatMap(({ named = [] }) => named));
  return {
    commands: steps.flatMap(({ commands }) => commands),
    tools,
    toolchain: tools,
    inputs: [...manifests.paths].filter(
      (path) => isNamed(path) || steps.some(({ ecosystem }) => ecosystem.inputs.test(path)),
    ),
    readsTags: steps.some(({ readsTags }) => readsTags),
    keeps: (place, path) => steps.some(({ ecosystem }) => ecosystem.keeps[place]?.test(path)),
  };
}

function custom(commands: string[], ecosystems: Ecosystem[], manifests: Manifests): Method {
  const steps = ecosystems.flatMap((ecosystem) => ecosystem.install(manifests) ?? []);
  const words = new Set(commands.flatMap(wordsOf).map(posix.normalize));
  const isNamed = within(steps.flatMap(({ named = [] }) => named));
  const patterns = [OTHER_INPUTS, ...ECOSYSTEMS.map(({ inputs }) => inputs)];
  // Only the first program is sure to come from the sandbox: a later one may be installed on the way.
  const tools = /^\s*(\w[\w.+-]*)(\s+[^\s(]|\s*$)/.exec(commands[0] ?? '')?.slice(1, 2) ?? [];
  return {
    commands,
    tools,
    toolchain: ['node', 'python3', ...steps.flatMap((step) => step.tools)],
    inputs: [...manifests.paths].filter(
      (path) => words.has(path) || isNamed(path) || patterns.some((pattern) => pattern.test(path)),
    ),
    readsTags: true,
    keeps: () => true,
  };
}

/** Tells whether a path is one of these, or lies below one. */
function within(names: string[]): (path: string) => boolean {
  const folders = [...new Set(names.map((name) => posix.join(name, '/')))];
  return (path) => folders.some((folder) => folder === './' || `${path}/`.startsWith(folder));
}
