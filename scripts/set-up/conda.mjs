import { join } from 'node:path';
import { isOnPath } from './search-path.mjs';
import { run } from './terminal.mjs';

const CLIENTS = ['micromamba', 'mamba', 'conda'];

/** @type {import('./programs.mjs').Source} */
export const conda = {
  name: 'conda-forge',
  isAvailable: (program) => program.conda !== undefined && CLIENTS.some(isOnPath),
  unpack(program, folder, downloads) {
    const client = CLIENTS.find(isOnPath) ?? 'conda';
    const onlyCondaForge = ['--override-channels', '--channel', 'conda-forge'];
    const args = ['create', '--yes', '--quiet', '--prefix', folder, ...onlyCondaForge, String(program.conda)];
    // The client's own package cache may be read-only for this user.
    run(client, args, { env: { ...process.env, CONDA_PKGS_DIRS: join(downloads, 'packages') } });
    // Its programs find their libraries relative to themselves.
    return { executable: join(folder, 'bin', program.name), libraryFolders: [] };
  },
};
