import { installedWith } from '../options.ts';
import { exportMirrorAs, type Facts, type Manager, WITH_PIP } from './manager.ts';

/** It installs the groups that its lockfile has. */
export function pdm({ packages }: Facts): Manager {
  const [{ pyproject }] = packages;
  const mirror = `[ -z "$PIP_INDEX_URL" ] || ${exportMirrorAs('PDM_PYPI_URL')}`;
  return {
    ...WITH_PIP,
    name: 'pdm',
    because: 'pdm.lock',
    tools: ['python3-venv', 'pdm'],
    install: [`${mirror} && pdm install --check --frozen-lockfile${pyproject.isPackage ? '' : ' --no-self'}`],
    installed: installedWith(
      packages,
      pyproject.options.filter(({ kind }) => kind === 'group'),
    ),
    installsItself: pyproject.isPackage,
    env: { PDM_CHECK_UPDATE: 'false', PDM_USE_PYTHON_VERSION: 'false' },
  };
}
