import { Clone } from '../../../lib/local/clone/clone.ts';
import { findOldRuntime, untrack } from '../../../lib/local/init/migrate-gitignore.ts';
import { EXIT, type ExitCode } from './exit.ts';
import type { Invocation } from './invocation.ts';
import { listed } from './layout.ts';

/** `lathe migrate-gitignore` */
export async function migrate(
  { place, screen }: Invocation,
  paths: string[],
  { yes }: { yes?: boolean },
): Promise<ExitCode> {
  const clone = await Clone.open(place);
  const migration = await findOldRuntime(clone, paths);
  const { files } = migration;
  if (files.length === 0) {
    screen.print(`No agent runtime file is tracked ${paths.length > 0 ? 'there' : 'here'}.`);
    return EXIT.done;
  }
  screen.print('These will be untracked and added to .gitignore. They stay on disk.');
  screen.print(listed({ first: files, total: files.length }, String).join('\n'));
  if (!(yes || (screen.hasTerminal && (await screen.confirm('Go on?'))))) {
    screen.print('Nothing has changed. --yes does it. To spare some of these, name the paths of the others.');
    return EXIT.waiting;
  }
  await untrack(clone, migration);
  screen.print(
    'Untracked. Commit that with .gitignore. In a checkout that pulls the commit, git deletes them.',
  );
  return EXIT.done;
}
