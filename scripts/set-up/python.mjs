import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { filesUnder } from './files.mjs';

const WHEELS = '/usr/share/python-wheels/';

/** @type {import('./needs.mjs').Program} */
export const PYTHON = {
  name: 'python3',
  debian: ['python3-venv'],
  debianParts: /python/,
  conda: 'python',
  packageIn: { 'apt-get': 'python3-venv', pacman: 'python', default: 'python3' },

  // The tests run it in the sandbox, which sees the system's folders and not pyenv's.
  isInstalled() {
    const folders = (process.env.PATH ?? '').split(delimiter);
    const PATH = folders.filter((folder) => /^(\/usr(\/local)?)?\/bin\/?$/.test(folder)).join(delimiter);
    if (!PATH) return false;
    return (
      spawnSync('python3', ['-c', 'import venv, ensurepip'], { env: { PATH }, stdio: 'ignore' }).status === 0
    );
  },

  // A new venv gets its pip from there.
  relocate(folder) {
    const moved = JSON.stringify(join(folder, WHEELS));
    for (const file of filesUnder(folder).filter((path) => /^_sysconfigdata.*\.py$/.test(basename(path)))) {
      writeFileSync(
        file,
        readFileSync(file, 'utf8').replaceAll(`'${WHEELS}'`, () => moved),
      );
    }
    return {};
  },
};
