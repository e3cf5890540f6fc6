import { link, mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runSystemTool } from '../../util/processes.ts';
import type { ContentCache } from './cache.ts';

/** What is to be copied over a checkout, by path in it. */
export interface Overlay {
  files: Map<string, string | Buffer>;
  /** The cached file for each. */
  cached: Map<string, string>;
  /** A folder of packs, and a cached repository whose pack goes there. */
  packs: [string, string][];
}

/** Lays it out in a folder that has nothing else of the cache, for as long as `work` runs. */
export function withOverlay(
  cache: ContentCache,
  { files, cached, packs }: Overlay,
  work: (folder: string) => Promise<void>,
): Promise<void> {
  return cache.withScratch(async (folder) => {
    async function placeOf(path: string): Promise<string> {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      return join(folder, path);
    }
    for (const [path, content] of files) await writeFile(await placeOf(path), content);
    for (const [path, file] of cached) await link(file, await placeOf(path));
    for (const [path, repository] of packs) {
      const from = join(repository, 'objects', 'pack');
      for (const name of await readdir(from)) await link(join(from, name), await placeOf(`${path}/${name}`));
    }
    // The sandbox's user reads it, whatever the operator's umask.
    await runSystemTool('chmod', ['-R', 'a+rX', folder]);
    await work(folder);
  });
}
