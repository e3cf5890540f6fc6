import { existsSync } from 'node:fs';
import { chmod, mkdir, readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../../../lib/util/package.ts';

const MANAGERS = { pnpm: 'bin/pnpm.cjs', yarn: 'bin/yarn.js' };

/** The settings by which an operator would offer pnpm, Yarn 1, Python and the package server to the sandbox. */
export async function toolchainSettings(dir, server) {
  const bin = join(dir, 'managers');
  await mkdir(bin);
  await chmod(bin, 0o755);
  const folders = [bin];
  for (const [name, program] of Object.entries(MANAGERS)) {
    await symlink(packagePath('node_modules', name, program), join(bin, name));
    folders.push(packagePath('node_modules', name));
  }
  const env = { ...server.mirrors };
  // Only there if the system has no Python with venv.
  const launcher = packagePath('.tools/bin/python3');
  if (existsSync(launcher)) {
    folders.push(packagePath('.tools'));
    // A venv links to the program itself, and so passes the launcher by.
    const libraries = /LD_LIBRARY_PATH='(.*)'/.exec(await readFile(launcher, 'utf8'))?.[1];
    if (libraries) env.LD_LIBRARY_PATH = libraries;
  }
  return {
    LATHE_SANDBOX_PATHS: folders.join(':'),
    LATHE_PRIVATE_HOSTS: server.host,
    LATHE_SETUP_ENV: Object.entries(env)
      .map(([name, value]) => `${name}=${value}`)
      .join(' '),
  };
}
