import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Journal } from '../../task/pipeline/task.ts';
import { ignoreMissing } from '../../util/files.ts';

const Page = z.record(z.string(), z.string());

/** Readers see the old file or the new one, also after a crash. */
export async function writeWhole(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(`${path}.draft`, content, { flush: true });
  await rename(`${path}.draft`, path);
}

/** Each write is one numbered file, which makes it atomic. One process at a time may have the folder. */
export async function openJournal(folder: string): Promise<Journal> {
  const entries = new Map<string, Buffer>();
  const names = (await readdir(folder).catch(ignoreMissing)) ?? [];
  const numbers = names.filter((name) => /^\d+\.json$/.test(name)).map((name) => Number.parseInt(name, 10));
  let last = 0;
  for (last of numbers.sort((a, b) => a - b)) {
    const page = Page.parse(JSON.parse(await readFile(join(folder, `${last}.json`), 'utf8')));
    for (const [name, value] of Object.entries(page)) entries.set(name, Buffer.from(value, 'base64'));
  }
  return {
    read: async (name) => entries.get(name),
    async write(written) {
      const added = Object.entries(written).map(([name, value]) => [name, Buffer.from(value)] as const);
      const page = Object.fromEntries(added.map(([name, value]) => [name, value.toString('base64')]));
      await writeWhole(join(folder, `${++last}.json`), JSON.stringify(page));
      for (const [name, value] of added) entries.set(name, value);
    },
  };
}
