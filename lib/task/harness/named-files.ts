import { posix } from 'node:path';
import { z } from 'zod';
import type { GitDir } from '../../infra/git/git.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { parseJsonObject } from '../../util/json.ts';
import { NODE_MANAGERS } from '../projects/ecosystems/node/managers.ts';
import { wordsOf } from '../projects/manifests.ts';
import { enteredBy } from '../projects/project.ts';

const MAX_SCRIPTS = 20;
const Manifest = z.object({ scripts: z.record(z.string(), z.string()) });

/** The paths that commands may name: in their own words, or in the npm scripts and shell scripts that they run. */
export async function pathsNamedBy(dir: GitDir, commit: string, commands: string[]): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const folder of new Set(commands.map(folderOf))) {
    const textOf = async (path: string): Promise<string> =>
      (await readFiles(dir, [`${commit}:${posix.join(folder, path)}`]))[0]?.toString() ?? '';
    const own = commands.filter((command) => folderOf(command) === folder);
    for (const word of await wordsReachedFrom(own, textOf)) paths.add(posix.join(folder, word));
  }
  return paths;
}

async function wordsReachedFrom(
  commands: string[],
  textOf: (path: string) => Promise<string>,
): Promise<Set<string>> {
  const scripts = new Map(
    Object.entries(Manifest.safeParse(parseJsonObject(await textOf('package.json'))).data?.scripts ?? {}),
  );
  const words = new Set(commands.flatMap(pathsIn));
  const usesScripts = NODE_MANAGERS.some((manager) => words.has(manager));
  let scriptsRead = 0;
  for (const word of words) {
    const isShellScript = /^\w[\w./-]*\.(ba)?sh$/.test(word) && scriptsRead++ < MAX_SCRIPTS;
    const text = isShellScript ? await textOf(word) : usesScripts ? scripts.get(word) : undefined;
    for (const more of pathsIn(text ?? '')) words.add(more);
  }
  return words;
}

/** The root, for a line that leaves it again or whose folder only the shell can tell. */
function folderOf(command: string): string {
  const folder = enteredBy(command);
  return /^\.\.|[$`\n]/.test(folder) || /\)|\bcd (\.\.|-)/.test(command) ? '.' : folder;
}

function pathsIn(text: string): string[] {
  return wordsOf(text).map(posix.normalize);
}
