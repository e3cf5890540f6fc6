import { failedTestsOf, observed } from './proof.ts';
import { type CheckRun, hasFailed } from './results.ts';

/** Whether anything fails on a merge that failed on neither of its sides: the setup, a command or a test. */
export function isBrokenByMerge(merged: CheckRun, sides: CheckRun[]): boolean {
  if (merged.setup.status === 'failed') return sides.every(({ setup }) => setup.status !== 'failed');
  const failedBefore = new Set(sides.flatMap(failedCommands));
  return (
    failedCommands(merged).some((command) => !failedBefore.has(command)) ||
    failedTestsOf(observed(merged), ...sides.map(observed)).some(({ isOld }) => !isOld)
  );
}

function failedCommands({ results }: CheckRun): string[] {
  return results.filter(hasFailed).map(({ command }) => command);
}
