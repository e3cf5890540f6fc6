import { join } from 'node:path';
import { isOnPath } from './search-path.mjs';
import { run } from './terminal.mjs';

const CLIENTS = ['micromamba', 'mamba', 'conda'];

/** @type {import('./programs.mjs').Source} */
export const conda = {
  name: 'conda-forge',
  isAvailable: () => CLIENTS.some(isOnPath),
  unpack(program, folder, downloads) {
    const client = CLIENTS.find(isOnPath) ?? 'conda';
    const onlyCondaForge = ['--override-channels', '--channel', 'conda-forge'];
    // The user's own package cache and list of environments are left as they were.
    const env = {
      ...process.env,
      CONDA_PKGS_DIRS: join(downloads, 'packages'),
      CONDA_REGISTER_ENVS: 'false',
    };
    run(client, ['create', '--yes', '--quiet', '--prefix', folder, ...onlyCondaForge, program.conda], {
      env,
    });
    // Its programs find their libraries relative to themselves.
    return { executable: join(folder, 'bin', program.name), libraryFolders: [] };
  },
};
