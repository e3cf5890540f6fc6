import { posix } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { shellWord } from '../../domain/messages/text/format.ts';
import type { CommandResult } from '../../domain/outcome/commands.ts';
import { LIST_PACKAGES } from '../projects/ecosystems/python/managers/poetry.ts';
import { type Manifests, parsed } from '../projects/manifests.ts';
import { enteredBy, inFolder } from '../projects/project.ts';
import type { CommitSetup } from './commit-setup.ts';
import { runLine, type Shell } from './shell.ts';

/*
 * Python's installers ask the index even for a file that they have, and pip keeps none that it can use again. These
 * steps let a setup without credentials install what one with them downloaded.
 */

/** In HOME. */
export const WHEELHOUSE = '.cache/wheelhouse';

/** A line that does nothing else, since what stands beside it could choose another index. */
const PIP_INSTALL = /^(?:cd \S+ && )?(?:python3? -m )?pip3? install ((?:'[^']*'|"[^"]*"|[^;&|<>\n'"])+)$/;
const NOT_FOR_DOWNLOAD = /(?<=^| )(?:-e|--editable|-U|--upgrade|--user)(?: |$)/g;
/** Lathe or a build may ask for these without any file naming them. */
const IMPLIED = ['setuptools', 'wheel', 'editables', 'pytest'];
const BuildSystem = z.object({ 'build-system': z.object({ requires: z.array(z.string()) }) });

/** Poetry leaves alone a package that was installed by name in the locked version, and its cache has the wheels. */
const FROM_POETRYS_CACHE = String.raw`while read -r name version; do
    wheel=$(find ~/.cache/pypoetry/artifacts -iname "$(echo "$name" | tr .- __)-$version-*.whl" | head -n 1)
    [ -z "$wheel" ] || printf '%s\0' --find-links "$(dirname "$wheel")" "$name==$version"
  done | xargs -0 -r python3 -m pip install --no-index --no-deps`;

/** After a setup with these credentials. A line that fails only leaves the wheelhouse without its packages. */
export async function fillWheelhouse(
  shell: Shell,
  commitSetup: CommitSetup,
  credentials: string[],
): Promise<void> {
  const run = withinLimit(shell);
  for (const line of downloadsOf(commitSetup, credentials)) await run(line);
}

/** Like `runLines`, but a Python installer that fails is tried again with what was downloaded before. */
export async function runWithDownloads(shell: Shell, commands: string[]): Promise<CommandResult[]> {
  const run = withinLimit(shell);
  const offline = {
    PIP_FIND_LINKS: `${shell.sandbox.paths.home}/${WHEELHOUSE}`,
    // It then passes over an index that wants a login.
    PIP_NO_INPUT: '1',
    UV_OFFLINE: '1',
  };
  const results: CommandResult[] = [];
  for (const command of commands) {
    let result = await run(command);
    if (result.failure && /\b(?:pip3?|uv|poetry) /.test(command)) {
      if (/^(?:cd \S+ && )?poetry install[^;&|]*$/.test(command))
        await run(`${command} ${LIST_PACKAGES} | ${FROM_POETRYS_CACHE}`);
      const again = await run(command, offline);
      result = { ...again, output: result.output + again.output };
    }
    results.push(result);
    if (result.failure) break;
  }
  return results;
}

/** The time limit is for all the lines that it runs. */
function withinLimit(
  shell: Shell,
): (line: string, variables?: Record<string, string>) => Promise<CommandResult> {
  const deadline = Date.now() + shell.timeoutMs;
  return (line, variables) => {
    const credentials = { ...shell.credentials, ...variables };
    return runLine({ ...shell, credentials, timeoutMs: Math.max(0, deadline - Date.now()) }, line);
  };
}

/** None unless pip can have used one of the credentials. */
function downloadsOf({ installPlan: { commands }, manifests }: CommitSetup, credentials: string[]): string[] {
  const texts = [...manifests.texts].flatMap(([path, text]) => (path.endsWith('.txt') ? text : []));
  const isUsed = (name: string): boolean =>
    name.startsWith('PIP_') || [...commands, ...texts].some((text) => text.includes(name));
  if (!credentials.some(isUsed)) return [];
  const lines = commands.flatMap((line) => {
    const [, words] = PIP_INSTALL.exec(line) ?? [];
    if (!words) return [];
    const folder = enteredBy(line);
    // One at a time, since an index may lack some.
    const others = [...buildRequirements(manifests, folder), ...IMPLIED].map(shellWord);
    return [words.replace(NOT_FOR_DOWNLOAD, ''), ...others].map((each) =>
      inFolder(folder, `python3 -m pip download --dest ~/${WHEELHOUSE} ${each}`),
    );
  });
  return [...new Set(lines)];
}

function buildRequirements({ texts }: Manifests, folder: string): string[] {
  const file = parsed(parse, texts.get(posix.join(folder, 'pyproject.toml')));
  return BuildSystem.safeParse(file).data?.['build-system'].requires ?? [];
}
