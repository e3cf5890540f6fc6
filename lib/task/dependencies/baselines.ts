import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CheckRun, reachedLimit } from '../../domain/test-results/results.ts';
import { parseJsonObject } from '../../util/json.ts';
import { Cache } from './cache.ts';

const MAX_BYTES = 128 * 1024 * 1024;
const FILE = 'baseline.json';

/** How the checks went on trees that this worker has seen, without their output. */
export class Baselines {
  readonly #cache: Cache;

  constructor(folder: string) {
    this.#cache = new Cache(folder, MAX_BYTES);
  }

  async find(key: string): Promise<CheckRun | undefined> {
    const lease = await this.#cache.acquire(key);
    if (!lease) return undefined;
    const text = await readFile(join(lease.folder, FILE), 'utf8').finally(lease.release);
    const baseline = CheckRun.safeParse(parseJsonObject(text)).data;
    if (!baseline) lease.discard();
    return baseline;
  }

  /** A failed setup or a limit says more about the moment than about the tree, so those are not kept. */
  async keep(key: string, { setup, results }: CheckRun): Promise<void> {
    if (setup.status === 'failed' || setup.unready || results.some(reachedLimit)) return;
    const older = await this.#cache.acquire(key);
    older?.discard();
    await older?.release();
    const baseline = { setup, results: results.map((result) => ({ ...result, output: '' })) };
    const lease = await this.#cache.add(key, async (folder) => {
      await writeFile(join(folder, FILE), JSON.stringify(baseline));
      return { places: [], leftovers: [], hosts: [] };
    });
    await lease.release();
  }
}
