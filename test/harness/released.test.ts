import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { readCatalog } from '../../lib/task/harness/catalog.ts';
import { allDefaults, HARNESS, isDefault, PROFILES } from '../../lib/task/harness/defaults.ts';
import { readHarness } from '../../lib/task/harness/materialise.ts';
import { scratchRepository } from './support.ts';

const { dir, treeOf } = await scratchRepository();
const released = (name) => readFile(`fixtures/released-defaults/${name}`, 'utf8');

test("each of today's defaults is listed, so that a later release will know its copies", async () => {
  const defaults = (await allDefaults()).filter(({ path }) => path.startsWith(HARNESS));
  const unlisted = defaults.filter(({ path, content }) => !isDefault(path, content));
  expect(unlisted.map(({ path, id }) => `${path} ${id}`)).toEqual([]);
});

test("an unedited copy of an older default acts as today's or, if that is gone, as no file, and an edited one stays", async () => {
  const rust = await released('rust.yaml');
  const profilesOf = async (text) => {
    const files = { [`${PROFILES}/rust.yaml`]: text, [`${PROFILES}/docs.yaml`]: await released('docs.yaml') };
    return (await readCatalog(dir, await treeOf(files))).profiles;
  };
  expect(await profilesOf(rust)).toEqual([]);
  expect(await profilesOf(`\ufeff${rust.replaceAll('\n', '\r\n')}`)).toEqual([]);
  expect(await profilesOf(`${rust}# Ours.\n`)).toMatchObject([{ id: 'rust', version: 1 }]);

  const control = await treeOf({ [`${HARNESS}/task/instructions.md`]: await released('instructions.md') });
  expect(await readHarness(dir, control)).toEqual(await readHarness(dir, undefined));
});
