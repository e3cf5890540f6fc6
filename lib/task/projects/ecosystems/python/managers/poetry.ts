import { shellWord } from '../../../../../domain/messages/text/format.ts';
import { installedWith, namesOf, optionsForChecks } from '../options.ts';
import type { Package } from '../packages.ts';
import type { Option } from '../pyproject.ts';
import { type Facts, type Manager, WITH_PIP } from './manager.ts';

export function poetry({ packages, ci }: Facts): Manager {
  const [root] = packages;
  const settings = root.pyproject.tool.poetry;
  const isDefault = ({ kind, name }: Option): boolean => kind === 'group' && !settings?.group[name]?.optional;
  const options = optionsForChecks(packages, ci, isDefault);
  const more = options.filter((option) => !isDefault(option));
  // Poetry takes every project for a package, and fails if it then finds no code of that name.
  const installsItself =
    settings?.['package-mode'] !== false && (Boolean(settings?.packages) || hasModule(root));
  const install = [
    'poetry install',
    ...(installsItself ? [] : ['--no-root']),
    ...namesOf('group', more).map((name) => `--with ${shellWord(name)}`),
    ...namesOf('extra', more).map((name) => `--extras ${shellWord(name)}`),
  ].join(' ');
  // Poetry has no setting for a mirror, but it leaves alone a package that is there in the locked version.
  const pins = String.raw`sed -En 's/^ +- [A-Za-z]+ ([^ ]+) \((.* -> )?([^ ]+)\)$/\1==\3/p'`;
  const fromMirror = `[ -z "$PIP_INDEX_URL" ] || ${install} --dry-run | ${pins} | xargs -r ${WITH_PIP.add} --no-deps`;
  return {
    ...WITH_PIP,
    name: 'poetry',
    because: 'poetry.lock',
    tools: ['python3-venv', 'poetry'],
    install: settings?.source ? [install] : [fromMirror, install],
    installed: installedWith(packages, options),
    installsItself,
    env: { POETRY_VIRTUALENVS_IN_PROJECT: 'true' },
  };
}

function hasModule({ pyproject, paths }: Package): boolean {
  const module = new RegExp(String.raw`^(src/)?${pyproject.name.replaceAll('-', '_')}(\.py$|/)`, 'i');
  return paths.some((path) => module.test(path));
}
