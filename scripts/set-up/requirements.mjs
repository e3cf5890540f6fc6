import { isOnPath } from './search-path.mjs';
import { run, SetUpError } from './terminal.mjs';

/**
 * @param {string} purpose
 * @returns {void}
 */
export function checkRequirements(purpose) {
  if (process.platform === 'win32') throw new SetUpError('On Windows, run Lathe in WSL 2 or in Docker.');
  requireVersion('Node', '20.19', process.versions.node);
  if (purpose === 'build') return;
  requireVersion('git', '2.39', isOnPath('git') ? run('git', ['--version']) : '');
}

/**
 * @param {string} name
 * @param {string} least as major.minor
 * @param {string} reported any text whose first dotted number is the version
 * @returns {void}
 */
function requireVersion(name, least, reported) {
  const found = /\d+(\.\d+)+/.exec(reported)?.[0];
  if (found && found.localeCompare(least, 'en', { numeric: true }) >= 0) return;
  const finding = found ? `this is ${found}` : 'none is on PATH';
  throw new SetUpError(`Lathe needs ${name} ${least} or later, and ${finding}. Install it, then try again.`);
}
