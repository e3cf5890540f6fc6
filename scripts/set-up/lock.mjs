import { mkdirSync, readlinkSync, symlinkSync, unlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { say } from './terminal.mjs';

/**
 * Two commands started together in a new clone must not install over each other.
 * The lock is a link to its holder's process id: made, and filled in, by one system call.
 * @param {string} path
 * @param {() => void} work
 * @returns {void}
 */
export function exclusively(path, work) {
  mkdirSync(dirname(path), { recursive: true });
  for (let tries = 0; !take(path); tries += 1) {
    if (tries === 1) say(`Waiting for another set-up to finish. If there is none, remove ${path}`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  }
  try {
    work();
  } finally {
    failsWith('ENOENT', () => unlinkSync(path));
  }
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function take(path) {
  if (!failsWith('EEXIST', () => symlinkSync(String(process.pid), path))) return true;
  failsWith('ENOENT', () => {
    const holder = Number(readlinkSync(path));
    // A restarted container hands out the same ids again.
    if (holder === process.pid || !isRunning(holder)) unlinkSync(path);
  });
  return false;
}

/**
 * @param {number} pid
 * @returns {boolean}
 */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === 'EPERM';
  }
}

/**
 * @param {string} code
 * @param {() => void} action
 * @returns {boolean}
 */
function failsWith(code, action) {
  try {
    action();
    return false;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === code) return true;
    throw error;
  }
}
