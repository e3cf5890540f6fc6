import type { Manifests } from '../../../manifests.ts';
import type { Packages } from '../packages.ts';

/** How one project's packages get into its venv. */
export interface Manager {
  name: 'pip' | 'uv' | 'poetry' | 'pdm';
  /** Absent if no file is its own. */
  because?: string;
  tools: string[];
  /** Takes the venv's path. */
  createVenv: string;
  /** None, if there is nothing to install. */
  install: string[];
  /** Takes the arguments of `pip install`, and leaves the manifests alone. */
  add: string;
  /** The requirements that `install` is known to meet. */
  installed: string[];
  /** Whether the project's own code is installed too. */
  installsItself: boolean;
  env?: Record<string, string>;
}

export interface Facts {
  manifests: Manifests;
  packages: Packages;
  ci: string;
}

export const WITH_PIP: Pick<Manager, 'createVenv' | 'add'> = {
  createVenv: 'python3 -m venv',
  add: 'python3 -m pip install',
};

/** A shell command that gives the operator's mirror to a tool that has its own variable for one. */
export function exportMirrorAs(name: string): string {
  return `export ${name}="\${${name}:-$PIP_INDEX_URL}"`;
}
