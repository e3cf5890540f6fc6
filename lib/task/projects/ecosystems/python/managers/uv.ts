import { shellWord } from '../../../../../domain/messages/text/format.ts';
import { installedWith, optionsForChecks, withoutConflicts } from '../options.ts';
import type { Option } from '../pyproject.ts';
import { exportMirrorAs, type Facts, type Manager } from './manager.ts';

const MIRROR = exportMirrorAs('UV_DEFAULT_INDEX');
const INDEX_KEYS = ['index', 'index-url', 'extra-index-url', 'find-links'];

export function uv({ manifests, packages, ci }: Facts): Manager {
  const [{ pyproject }] = packages;
  const settings = pyproject.tool.uv;
  const defaults = settings?.['default-groups'] ?? ['dev'];
  const isDefault = ({ kind, name }: Option): boolean =>
    kind === 'group' && (defaults === 'all' || defaults.includes(name));
  const conflicts = packages.flatMap((each) => each.pyproject.tool.uv?.conflicts ?? []);
  const options = withoutConflicts(optionsForChecks(packages, ci, isDefault), conflicts);
  const more = options.filter((option) => !isDefault(option));
  const flags = [
    ...(packages.length > 1 ? [' --all-packages'] : []),
    ...new Set(more.map(({ kind, name }) => ` --${kind} ${shellWord(name)}`)),
  ].join('');

  const hasOwnIndex = manifests.paths.has('uv.toml') || INDEX_KEYS.some((key) => settings?.[key]);
  const isLocked = manifests.paths.has('uv.lock');
  return {
    name: 'uv',
    because: isLocked ? 'uv.lock' : 'pyproject.toml',
    tools: ['python3', 'uv'],
    createVenv: 'uv venv --allow-existing',
    install: isLocked ? lockedInstall(flags, hasOwnIndex) : [`${MIRROR} && uv sync${flags}`],
    add: `${MIRROR} && uv pip install`,
    installed: installedWith(packages, options),
    installsItself: pyproject.isPackage,
    // The Python on PATH is the one that the project's files and the policy ask for.
    env: { UV_PYTHON: 'python3', UV_PYTHON_DOWNLOADS: 'manual' },
  };
}

/** What `uv sync --locked` does, in steps that also work with a mirror. */
function lockedInstall(flags: string, hasOwnIndex: boolean): string[] {
  // To uv, a lockfile from another index than the configured one is out of date.
  const check = 'UV_DEFAULT_INDEX= UV_INDEX_URL= uv lock --check';
  // The lockfile has each file's address, so uv would pass a mirror by. This takes the same files, by their hashes.
  const fromMirror = `uv export --frozen --no-emit-local${flags} | uv pip install --no-config --no-deps -r -`;
  // Nor would it ask the index, and an agent that adds a package can reach only the hosts that setup used.
  const askIndex = 'uv tree --frozen --outdated --depth 1 --quiet || true';
  const either = `${MIRROR} && if [ -n "$UV_DEFAULT_INDEX" ]; then ${fromMirror}; else ${askIndex}; fi`;
  return [check, hasOwnIndex ? askIndex : either, `${MIRROR} && uv sync --frozen${flags}`];
}
