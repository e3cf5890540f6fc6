import { chooseChecks } from '../../lib/task/checks/choose-checks.ts';
import { installPlanFor } from '../../lib/task/dependencies/install-plan.ts';
import { isManifest } from '../../lib/task/projects/read-manifests.ts';

/** In place of a file's text. */
export const SUBMODULE = Symbol('submodule');

/** What Lathe would read of these files. */
export function manifestsOf(files) {
  const paths = Object.keys(files);
  return {
    paths: new Set(paths),
    texts: new Map(Object.entries(files).filter(([path]) => isManifest(path))),
    submodules: paths.filter((path) => files[path] === SUBMODULE),
  };
}

export const installPlanOf = (files, setup = 'auto') => installPlanFor(setup, manifestsOf(files));

export const checksOf = (trees, { profiles = [], changed = [], setup = 'auto' } = {}) =>
  chooseChecks({ setup, verify: 'auto' }, profiles, trees.map(manifestsOf), changed);

/** The lines that would verify the head, or the head and the agent's tree. */
export const commandsOf = (...trees) => checksOf(trees).commands.map(({ run }) => run);

/** A workflow with one step. */
export const ciRunning = (line) => ({
  '.github/workflows/ci.yml': `on: [push]\njobs:\n  a:\n    steps:\n      - run: ${line}\n`,
});
