import { Clone } from '../../../lib/local/clone.ts';
import { openFeature } from '../../../lib/local/feature.ts';
import { EXIT, type ExitCode } from './exit.ts';
import type { Visit } from './visit.ts';

/** `lathe feature`. Only the path goes to stdout, for `cd "$(lathe feature <name>)"`. */
export async function feature({ place, screen }: Visit, name: string): Promise<ExitCode> {
  const { path, branch } = await openFeature(await Clone.open(place), name);
  screen.note(`${branch} is checked out in:`);
  screen.print(path);
  return EXIT.done;
}
