import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { DASHBOARD_OUTPUT, DASHBOARD_SOURCE } from './dashboard.mjs';
import { digest, filesUnder } from './files.mjs';
import { run, say } from './terminal.mjs';

const STAMP = 'dist/.built';
const BUILD_INFO = 'dist/.tsbuildinfo';

/**
 * Even with nothing to do, tsc takes seconds to find that out.
 * @param {string} root
 * @returns {boolean}
 */
export function isBuilt(root) {
  const stamp = join(root, STAMP);
  return existsSync(stamp) && readFileSync(stamp, 'utf8') === digest(inputs(root)) + digest(outputs(root));
}

/**
 * @param {string} root
 * @returns {void}
 */
export function build(root) {
  say('Building');
  const before = digest(inputs(root));
  const expected = new Set(sources(root).map((source) => outputOf(source, root)));
  // tsc neither removes the output of a deleted source nor notices that an output was deleted.
  for (const output of outputs(root)) if (!expected.has(output)) rmSync(output);
  if (![...expected].every(existsSync)) rmSync(join(root, BUILD_INFO), { force: true });
  // Types are checked by `npm run typecheck`.
  run(process.execPath, ['node_modules/typescript/bin/tsc', '--noCheck'], { cwd: root });
  writeFileSync(join(root, STAMP), before + digest(outputs(root)));
}

/**
 * @param {string} root
 * @returns {string[]}
 */
function sources(root) {
  /** @type {{ include: string[] }} */
  const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
  const files = include.flatMap((folder) => filesUnder(join(root, folder)));
  return files
    .filter((file) => /(?<!\.d)\.(ts|mjs|json)$/.test(file))
    .filter((file) => !file.startsWith(join(root, DASHBOARD_SOURCE)));
}

/**
 * @param {string} root
 * @returns {string[]}
 */
function inputs(root) {
  return [...sources(root), join(root, 'tsconfig.json'), join(root, 'package-lock.json')];
}

/**
 * @param {string} root
 * @returns {string[]}
 */
function outputs(root) {
  const others = [STAMP, BUILD_INFO, DASHBOARD_OUTPUT].map((path) => join(root, path));
  return filesUnder(join(root, 'dist')).filter((file) => !others.some((other) => file.startsWith(other)));
}

/**
 * @param {string} source
 * @param {string} root
 * @returns {string}
 */
function outputOf(source, root) {
  return join(root, 'dist', relative(root, source).replace(/\.ts$/, '.js'));
}
