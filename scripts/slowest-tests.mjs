// Prints the slowest test files in Vitest's JSON reports: `node scripts/slowest-tests.mjs <report>...`.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';

const SHOWN = 20;

/** @type {{ name: string, startTime: number, endTime: number }[]} */
const files = process.argv.slice(2).flatMap((report) => JSON.parse(readFileSync(report, 'utf8')).testResults);
const slowest = files
  .map(({ name, startTime, endTime }) => ({ name, seconds: Math.round((endTime - startTime) / 1000) }))
  .sort((a, b) => b.seconds - a.seconds)
  .slice(0, SHOWN);
for (const { name, seconds } of slowest)
  console.log(`${String(seconds).padStart(5)} s  ${relative('.', name)}`);
