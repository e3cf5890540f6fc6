import { realpath } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { ignoreMissing, isFolder } from '../../../util/files.ts';
import { SYSTEM_PATH } from '../../../util/processes.ts';
import { UserError } from '../../../util/user-error.ts';
import {
  isWithin,
  locateToolchain,
  type Mount,
  OWN_BIN,
  SYSTEM_FOLDERS,
  SYSTEM_SETTINGS,
  toolPath,
} from './layout.ts';
import type { OwnPrograms } from './own-programs.ts';

export interface Exposure {
  programs: OwnPrograms;
  readOnlyPaths: string[];
  hidden: string[];
}

export interface Mask {
  target: string;
  isFolder: boolean;
}

/** All that a sandbox sees of the host, beside its own folders. */
export interface HostView {
  mounts: Mount[];
  masks: Mask[];
  links: Mount[];
  path: string;
}

/** Looks afresh for each command: a hidden file such as `.env` can appear while Lathe runs. */
export async function viewHost(exposure: Exposure, tools: string[]): Promise<HostView> {
  const hidden = await realPaths(exposure.hidden);
  const system = await mountsThatExist([...SYSTEM_FOLDERS, ...SYSTEM_SETTINGS], (path) => path);
  const toolchains = await Promise.all(exposure.readOnlyPaths.map(toolchainMount));
  const toolMounts = await Promise.all(
    tools.map(async (folder) => ({ source: await realpath(folder), target: toolPath(folder) })),
  );

  const shown = [...system, ...toolchains];
  const isShown = (path: string): boolean =>
    shown.some(({ target }) => isWithin(locateToolchain(path), target)) &&
    !hidden.some((secret) => isWithin(path, secret));
  const missing = outermost(exposure.programs.needs).filter((path) => !isShown(path));
  const mounts = [...shown, ...toolMounts, ...(await mountsThatExist(missing, locateToolchain))];

  return {
    mounts,
    masks: (await Promise.all(mounts.map((mount) => masksOf(mount, hidden)))).flat(),
    links: [...exposure.programs.commands].map(([name, program]) => ({
      source: locateToolchain(program),
      target: join(OWN_BIN, name),
    })),
    path: [...(await binFolders(toolchains)), OWN_BIN, SYSTEM_PATH, ...(await binFolders(toolMounts))].join(
      ':',
    ),
  };
}

async function toolchainMount(path: string): Promise<Mount> {
  const source = await realpath(path).catch((cause: NodeJS.ErrnoException) => {
    throw new UserError(`LATHE_SANDBOX_PATHS lists ${path}, which cannot be opened (${cause.code}).`, {
      cause,
    });
  });
  return { source, target: locateToolchain(resolve(path)) };
}

async function mountsThatExist(paths: string[], locate: (path: string) => string): Promise<Mount[]> {
  const found = await Promise.all(
    paths.map(async (path) => (await realPaths([path])).map((source) => ({ source, target: locate(path) }))),
  );
  return found.flat();
}

/** A path that Lathe's user cannot reach is out of a sandbox's reach too. */
async function realPaths(paths: string[]): Promise<string[]> {
  const found = await Promise.all(paths.map((path) => realpath(path).catch(ignoreUnreachable)));
  return found.filter((path) => path !== undefined);
}

function ignoreUnreachable(error: NodeJS.ErrnoException): undefined {
  return error.code === 'EACCES' ? undefined : ignoreMissing(error);
}

function masksOf({ source, target }: Mount, hidden: string[]): Promise<Mask[]> {
  const secrets = outermost(hidden.filter((path) => path !== source && isWithin(path, source)));
  return Promise.all(
    secrets.map(async (path) => ({
      target: join(target, relative(source, path)),
      isFolder: await isFolder(path),
    })),
  );
}

function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter(
    (path) => !paths.some((other) => other !== path && isWithin(path, other)),
  );
}

function binFolders(mounts: Mount[]): Promise<string[]> {
  return Promise.all(
    mounts.map(async ({ source, target }) =>
      (await isFolder(join(source, 'bin'))) ? join(target, 'bin') : target,
    ),
  );
}
