import { isBranchName } from '../../../lib/domain/policy/policy-names.ts';
import { Clone } from '../../../lib/local/clone/clone.ts';
import { openFeature } from '../../../lib/local/feature.ts';
import { UsageError } from './exit.ts';
import type { Invocation } from './invocation.ts';

/** `lathe feature`. Only the path goes to stdout, for `cd "$(lathe feature <name>)"`. */
export async function feature({ place, screen }: Invocation, name: string): Promise<void> {
  const branch = `feature/${name
    .trim()
    .normalize()
    .replace(/^feature\//, '')}`;
  if (!isBranchName(branch))
    throw new UsageError(`Git does not take "${branch}" as a branch. Use a name such as dark-mode.`);
  const path = await openFeature(await Clone.open(place), branch, screen);
  screen.note(`${branch} is checked out in:`);
  screen.print(path);
}
