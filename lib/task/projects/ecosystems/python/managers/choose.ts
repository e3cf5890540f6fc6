import { shellWord } from '../../../../../domain/messages/text/format.ts';
import { isForTests } from '../options.ts';
import { isFileForTests, linesIn, requirementFiles } from '../requirements.ts';
import type { Facts, Manager } from './manager.ts';
import { pdm } from './pdm.ts';
import { pip } from './pip.ts';
import { poetry } from './poetry.ts';
import { uv } from './uv.ts';

export function managerOf(facts: Facts): Manager {
  const { manifests, packages } = facts;
  const [{ pyproject }] = packages;
  const { tool, dependencies, options, isPackage } = pyproject;
  // uv leaves an empty lockfile wherever it is run, also in a project that uses requirements files.
  const declaresAny = isPackage || packages.length > 1 || dependencies.length + options.length > 0;
  const has = (lockfile: string): boolean => declaresAny && manifests.paths.has(lockfile);
  if (has('uv.lock')) return withFilesForTests(uv(facts), facts);
  if (has('poetry.lock')) return withFilesForTests(poetry(facts), facts);
  if (has('pdm.lock')) return withFilesForTests(pdm(facts), facts);
  // pip would look for these packages in the index.
  if (packages.length > 1 || Object.keys(tool.uv?.sources ?? {}).length > 0) return uv(facts);
  return pip(facts);
}

/** Some projects lock what they ship, and list what their tests need beside that. */
function withFilesForTests(manager: Manager, { manifests, packages }: Facts): Manager {
  if (packages.some(({ pyproject }) => pyproject.options.some(isForTests))) return manager;
  const files = requirementFiles(manifests).filter(isFileForTests);
  return {
    ...manager,
    install: [...manager.install, ...files.map((file) => `${manager.add} -r ${shellWord(file)}`)],
    installed: [...manager.installed, ...linesIn(manifests, files)],
  };
}
