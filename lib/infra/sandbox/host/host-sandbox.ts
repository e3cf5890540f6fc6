import { join } from 'node:path';
import { isFolder, removeFolder } from '../../../util/files.ts';
import { runSystemTool } from '../../../util/processes.ts';
import { gitDirFiles } from '../git-dir.ts';
import type { Sandbox, SandboxCommand, SandboxPaths, SandboxResult, Seed } from '../sandbox.ts';
import { wrapped } from '../supervise.ts';
import { checkOut, openToPeople } from './checkout.ts';
import { makeFolder, placeFiles, sizesIn } from './files.ts';
import { takeTool } from './take-tool.ts';

/** The folders on this machine that one command may use. */
export interface HostFolders extends SandboxPaths {
  /** The mirror's git objects, read-only. */
  objects?: string;
}

/** How a provider runs commands on folders of this machine. */
export interface HostRuntime extends Pick<Sandbox, 'kind' | 'isIsolated' | 'toolPath'> {
  /** Where commands see the folders, if not at their own paths. */
  inside?: Required<HostFolders>;
  /** The user that commands run as, if not Lathe's own. */
  owner?: number;
  run(command: SandboxCommand, folders: HostFolders): Promise<SandboxResult>;
}

/** A sandbox whose files lie in the folder `id`, and whose git borrows the mirror's objects. */
export function hostSandbox(
  { inside, owner, run, ...traits }: HostRuntime,
  id: string,
  visibleAt?: string,
): Sandbox {
  const workspace = visibleAt ?? join(id, 'workspace');
  const home = join(id, 'home');
  const folders: HostFolders = { workspace, home };

  async function leaveCheckout(seed?: Seed): Promise<void> {
    if (seed) await openToPeople(workspace, seed);
    await removeFolder(id);
  }

  return {
    ...traits,
    id,
    paths: { workspace: inside?.workspace ?? workspace, home: inside?.home ?? home },
    async create(seed) {
      folders.objects = seed?.mirror.objects;
      await makeFolder(home, owner);
      // The host's git works only in a folder of its own user.
      await makeFolder(workspace, seed ? undefined : owner);
      if (!seed) return;
      await checkOut(workspace, seed, inside?.objects ?? seed.mirror.objects);
      if (owner) await runSystemTool('chown', ['-R', '-P', '-h', '--', `${owner}:${owner}`, workspace]);
    },
    exists: async () => (await isFolder(workspace)) && isFolder(home),
    writeFiles: (place, files) => placeFiles(folders[place], files, owner),
    sizesOf: (paths) => sizesIn(workspace, paths),
    takeTool: (name, hostPath) => takeTool(join(home, name), hostPath, owner),
    run: (command) => run(wrapped(command), folders),
    async withNewHome(gitDir) {
      const fresh = { workspace, home: join(id, 'snapshot'), objects: gitDir.mirror.objects };
      await removeFolder(fresh.home);
      await makeFolder(fresh.home, owner);
      await placeFiles(fresh.home, gitDirFiles('git', gitDir, (inside ?? fresh).objects), owner);
      return { run: (command) => run(wrapped(command), fresh) };
    },
    async dispose() {
      await removeFolder(id);
      if (visibleAt) await removeFolder(visibleAt);
    },
    leaveCheckout: visibleAt ? leaveCheckout : undefined,
  };
}
