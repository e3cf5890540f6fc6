import { existsSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join, relative } from 'node:path';
import { findProgram } from '../../util/find-program.ts';

export interface InstalledCli {
  /** The least that the sandbox must show of the host: a package, or the program's file alone. */
  mount: string;
  /** The program's path within `mount`. Empty if that is the program. */
  entry: string;
}

const NPM_PACKAGE = /^.*\/node_modules\/(@[^/]+\/)?[^/]+(?=\/)/;

export async function findCli(name: string, searchPath: string): Promise<InstalledCli | undefined> {
  const found = await findProgram(name, searchPath);
  if (!found) return undefined;
  const target = await realpath(found);
  const program = basename(target) === 'codex.js' ? await nativeCodex(target) : target;
  if (!program) return undefined;
  const mount = mountFor(program);
  return { mount, entry: relative(mount, program) };
}

/** npm's `codex` only starts a binary from a second package, which a package manager may put anywhere. */
async function nativeCodex(launcher: string): Promise<string | undefined> {
  const manifest = `@openai/codex-${process.platform}-${process.arch}/package.json`;
  try {
    const vendor = join(createRequire(launcher).resolve(manifest), '../vendor');
    return (await readdir(vendor)).map((target) => join(vendor, target, 'bin/codex')).find(existsSync);
  } catch {
    return undefined;
  }
}

/** A lone program's folder is not shown: it could be a home folder. */
function mountFor(program: string): string {
  const folder = dirname(program);
  if (existsSync(join(folder, '../codex-package.json'))) return dirname(folder);
  if (basename(program).startsWith('codex') && existsSync(join(folder, 'codex-code-mode-host')))
    return folder;
  return NPM_PACKAGE.exec(program)?.[0] ?? program;
}
