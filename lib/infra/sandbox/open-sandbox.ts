import type { SandboxSettings } from '../../util/settings/settings.ts';
import { openBwrap } from './bwrap/open-bwrap.ts';
import { noSandbox } from './no-sandbox.ts';
import type { Sandbox } from './sandbox.ts';

export { SandboxUnavailable } from './unavailable.ts';

/**
 * Throws `SandboxUnavailable` unless a box has really started.
 * `hidden` names folders and files to mask, should they lie in a folder that boxes can see.
 */
export async function openSandbox(
  settings: SandboxSettings,
  searchPath: string,
  hidden: string[] = [],
): Promise<Sandbox> {
  return settings.kind === 'none' ? noSandbox(searchPath) : openBwrap(settings, searchPath, hidden);
}
