import { shellWord } from '../../../../../domain/messages/text/format.ts';
import { namesOf, optionsForTests, requirementsOf } from '../options.ts';
import { linesIn, requirementFiles } from '../requirements.ts';
import { type Facts, type Manager, WITH_PIP } from './manager.ts';

export function pip({ manifests, packages: [{ pyproject }] }: Facts): Manager {
  const { isPackage, dependencies } = pyproject;
  const files = requirementFiles(manifests);
  const options = optionsForTests(pyproject);
  const extras = namesOf('extra', options);
  const groups = options.filter(({ kind }) => kind === 'group');
  // Groups are spelt out, since older pips do not know them.
  const rest = isPackage
    ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.', ...requirementsOf(pyproject, groups)]
    : requirementsOf(pyproject, options, dependencies);
  // One at a time: a file with hashes cannot be installed together with anything that has none.
  const installs = [...files.map((file) => ['-r', file]), ...(rest.length > 0 ? [rest] : [])];
  return {
    ...WITH_PIP,
    name: 'pip',
    because: files[0],
    tools: ['python3-venv'],
    install: installs.map((words) => `${WITH_PIP.add} ${words.map(shellWord).join(' ')}`),
    installed: requirementsOf(pyproject, options, [...dependencies, ...linesIn(manifests, files)]),
    installsItself: isPackage,
  };
}
