import { shellWord } from '../../../../../domain/messages/text/format.ts';
import { installedWith, namesOf, optionsForChecks } from '../options.ts';
import type { Package } from '../packages.ts';
import type { Option } from '../pyproject.ts';
import { type Facts, type Manager, WITH_PIP } from './manager.ts';

/** After `poetry install`, it prints the name and version of each package that would come from an index. */
export const LIST_PACKAGES: string = String.raw`--dry-run | sed -En 's/^ +- [A-Za-z]+ ([^ ]+) \((.* -> )?([^ ]+)\)$/\1 \3/p'`;

/** Makes requirements of that list. A file's name may have any of `-_.` where its package's has `-`. */
const WITH_HASHES = [
  'while read -r name version; do echo "$name==$version"',
  String.raw`$(grep -i "file = .$(echo "$name" | tr - .)-[0-9]" poetry.lock | sed 's/.*"\(.*\)".*/--hash=\1/');`,
  'done',
].join(' ');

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
  const withPip = `${WITH_PIP.add} --no-deps --require-hashes -r /dev/stdin`;
  const fromMirror = `[ -z "$PIP_INDEX_URL" ] || ${install} ${LIST_PACKAGES} | ${WITH_HASHES} | ${withPip}`;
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
