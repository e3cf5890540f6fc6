import { type CheckRun, countRan } from '../../domain/test-results/results.ts';
import { UserError } from '../../util/user-error.ts';
import type { Codebase } from '../dependencies/codebase.ts';
import type { DependencyManager } from '../dependencies/dependency-manager.ts';

/** No language takes this. Deleting the files would not do, since some runners pass when they find no test. */
const BREAK_EVERY_FILE = `git ls-files -z | xargs -0 sh -c 'for f; do [ -L "$f" ] || [ ! -f "$f" ] || echo ")(" > "$f"; done' sh`;

/** Whether the commands that reported tests, or else all, still pass after setup, once every tracked file is overwritten. */
export async function passesOnBrokenCode(
  { results }: CheckRun,
  codebase: Codebase,
  dependencyManager: DependencyManager,
): Promise<boolean> {
  const counted = results.filter(({ tests }) => countRan(tests) > 0);
  const commands = (counted.length > 0 ? counted : results).map(({ command }) => command);
  const again = await dependencyManager.run(codebase, codebase.headSha, [BREAK_EVERY_FILE, ...commands]);
  if (again.results.length < 2) throw new UserError('The checks could not be tried on broken code.');
  return again.results.every(({ failure }) => !failure);
}
