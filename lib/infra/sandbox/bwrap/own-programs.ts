import { realpath } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { ignoreMissing } from '../../../util/files.ts';
import { findProgram } from '../../../util/find-program.ts';
import { runSystemTool } from '../../../util/processes.ts';

export interface OwnPrograms {
  /** Each program's real path, by name. */
  commands: Map<string, string>;
  /** The files and folders that they need. Some may not exist. */
  needs: string[];
}

/**
 * Lathe's node and git, wherever they are installed. Their prefix may be a home folder or hold anything
 * else, so this names their parts one by one.
 */
export async function findOwnPrograms(searchPath: string): Promise<OwnPrograms> {
  const node = await realpath(process.execPath);
  const commands = new Map([['node', node]]);
  const needs = beside(node, 'lib/node_modules/npm', 'lib/node_modules/corepack', 'include/node');
  const binaries = [node];

  for (const name of ['npm', 'npx', 'corepack']) {
    const script = await realpath(join(dirname(node), name)).catch(ignoreMissing);
    if (script) commands.set(name, script);
  }

  const gitOnPath = await findProgram('git', searchPath);
  if (gitOnPath) {
    const git = await realpath(gitOnPath);
    commands.set('git', git);
    needs.push(...beside(git, 'libexec/git-core', 'lib/git-core', 'share/git-core'));
    binaries.push(git, ...beside(git, 'libexec/git-core/git-remote-http'));
  }

  const libraries = await Promise.all(binaries.map(sharedLibraries));
  return { commands, needs: [...new Set([...needs, ...commands.values(), ...libraries.flat()])] };
}

function beside(program: string, ...paths: string[]): string[] {
  return paths.map((path) => resolve(program, '../..', path));
}

async function sharedLibraries(binary: string): Promise<string[]> {
  // ldd fails on a script or a static binary, and those need none.
  const listing = await runSystemTool('ldd', [binary]).catch(() => '');
  return [...listing.matchAll(/(?:=> |^\s+)(\/(?:(?! => ).)+) \(0x/gm)].map(([, path = '']) => resolve(path));
}
