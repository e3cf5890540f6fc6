import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, say } from './terminal.mjs';

/** @typedef {Record<string, { version?: string, integrity?: string, optional?: boolean }>} Packages */

/** Set for the `prepare` script that our own `npm ci` runs, which would otherwise wait for us. */
export const IS_INSTALLING = 'SET_UP_IS_INSTALLING';

/**
 * Goes by the record that npm writes at the end of any install, so one made by hand counts,
 * and one that was cut short does not.
 * @param {string} root
 * @returns {boolean}
 */
export function hasPackages(root) {
  const locked = packagesIn(join(root, 'package-lock.json'));
  const installed = packagesIn(join(root, 'node_modules', '.package-lock.json'));
  if (!locked || !installed) return false;
  const paths = Object.keys({ ...locked, ...installed }).filter((path) => path !== '');
  return paths.every((path) => {
    const [wanted, found] = [locked[path], installed[path]];
    // Most optional packages are builds for other platforms.
    if (!found) return wanted?.optional;
    return wanted?.version === found.version && wanted?.integrity === found.integrity;
  });
}

/**
 * @param {string} root
 * @returns {void}
 */
export function installPackages(root) {
  say('Installing npm packages');
  // Whatever NODE_ENV says: the compiler is a dev package, and the agent CLIs' binaries are optional ones.
  run('npm', ['ci', '--include=dev', '--include=optional', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: root,
    env: { ...process.env, [IS_INSTALLING]: '1' },
  });
}

/**
 * @param {string} lockFile
 * @returns {Packages | undefined} nothing if the file is missing or damaged
 */
function packagesIn(lockFile) {
  try {
    return JSON.parse(readFileSync(lockFile, 'utf8')).packages;
  } catch {
    return undefined;
  }
}
