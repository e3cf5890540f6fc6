import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest, filesUnder } from './files.mjs';
import { run, say } from './terminal.mjs';

export const DASHBOARD_SOURCE = 'app/dashboard/';
export const DASHBOARD_OUTPUT = 'dist/dashboard/';
/** Written by the Vite configuration: every source file in the bundle, the server's schemas among them. */
const BUNDLED = `${DASHBOARD_OUTPUT}.bundled.json`;
const STAMP = `${DASHBOARD_OUTPUT}.built`;

/**
 * @param {string} root
 * @returns {boolean}
 */
export function isDashboardBuilt(root) {
  const stamp = join(root, STAMP);
  return existsSync(stamp) && readFileSync(stamp, 'utf8') === digest(own(root)) + digest(others(root));
}

/**
 * @param {string} root
 * @returns {void}
 */
export function buildDashboard(root) {
  say('Building the dashboard');
  const before = digest(own(root));
  const args = ['node_modules/vite/bin/vite.js', 'build', DASHBOARD_SOURCE];
  // Under another NODE_ENV, Vite would bundle React's development build.
  run(process.execPath, args, { cwd: root, env: { ...process.env, NODE_ENV: 'production' } });
  writeFileSync(join(root, STAMP), before + digest(others(root)));
}

/**
 * @param {string} root
 * @returns {string[]} the inputs that are known before a build
 */
function own(root) {
  return [...filesUnder(join(root, DASHBOARD_SOURCE)), join(root, 'package-lock.json')];
}

/**
 * @param {string} root
 * @returns {string[]} what the last build read and wrote
 */
function others(root) {
  const list = join(root, BUNDLED);
  /** @type {string[]} */
  const bundled = existsSync(list) ? JSON.parse(readFileSync(list, 'utf8')) : [];
  const written = filesUnder(join(root, DASHBOARD_OUTPUT)).filter((file) => file !== join(root, STAMP));
  return [...bundled.map((file) => join(root, DASHBOARD_SOURCE, file)), ...written];
}
