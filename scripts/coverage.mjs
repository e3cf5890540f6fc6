// Line coverage of the source by the tests, with the `lathe` processes that they start.
// Arguments go to Vitest. The lines that no test reached are left in coverage/missed.txt.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { coverageOfChildren } from './coverage/children.mjs';

const MAIN = 'dist/app/cli/main.js';
const MEASURED = 'dist/app/cli/main.measured.js';

/**
 * @param {string} program
 * @param {string[]} args
 * @returns {number}
 */
function run(program, ...args) {
  return spawnSync(`node_modules/.bin/${program}`, args, { stdio: 'inherit' }).status ?? 1;
}

/** @returns {number} */
function runTests() {
  renameSync(MAIN, MEASURED);
  const start = `await import('${resolve('scripts/coverage/record.mjs')}');\nawait import('./main.measured.js');`;
  writeFileSync(MAIN, `#!/usr/bin/env node\n${start}\n`, { mode: 0o755 });
  try {
    return run('vitest', 'run', '--project=*', '--coverage', ...process.argv.slice(2));
  } finally {
    renameSync(MEASURED, MAIN);
  }
}

/**
 * The lines on which a statement starts.
 * @param {{ statementMap: Record<string, { start: { line: number } }>, s: Record<string, number> }} file
 * @param {number} leastRuns
 * @returns {number[]}
 */
function linesOf({ statementMap, s: runs }, leastRuns) {
  return Object.entries(statementMap).flatMap(([id, { start }]) =>
    (runs[id] ?? 0) >= leastRuns ? [start.line] : [],
  );
}

rmSync('coverage', { recursive: true, force: true });
mkdirSync('coverage/children', { recursive: true });
// The same code as in dist/, with the source maps that the package does without.
run(
  'tsc',
  ...'--noCheck --sourceMap --incremental false --tsBuildInfoFile null --outDir coverage/mapped'.split(' '),
);
process.exitCode = runTests();

const inChildren = await coverageOfChildren();
const inTests = JSON.parse(readFileSync('coverage/tests/coverage-final.json', 'utf8'));
const files = Object.entries(inTests).map(([path, file]) => {
  const lines = [...new Set(linesOf(file, 0))];
  const reached = new Set([file, inChildren[path]].flatMap((each) => (each ? linesOf(each, 1) : [])));
  return { path: relative('.', path), lines, missed: lines.filter((line) => !reached.has(line)) };
});
const lines = files.flatMap((file) => file.lines).length;
const missed = files.flatMap(({ path, missed }) => missed.map((line) => `${path}:${line}\n`));
writeFileSync('coverage/missed.txt', missed.join(''));
console.log(
  `${lines - missed.length} of ${lines} lines: ${(100 - (100 * missed.length) / lines).toFixed(2)}%`,
);
