import { readdir, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ContentCache } from '../../lib/infra/content/cache.ts';
import { temporaryFolder } from '../sandbox/support.ts';

test('the cache evicts what was used longest ago and what a crash left, but nothing that may be in use', async () => {
  const path = await temporaryFolder();
  const cache = new ContentCache({ path, searchPath: '' });
  const age = (file, hours) => utimes(file, new Date(), new Date(Date.now() - hours * 3_600_000));
  for (const [key, hours] of Object.entries({ now: 0, earlier: 2, earliest: 3 }))
    await age(await cache.add(key, (file) => writeFile(file, '1234')), hours);
  await writeFile(join(path, 'content', 'scratch-left'), '');
  await age(join(path, 'content', 'scratch-left'), 1);

  await cache.trim(8);
  expect([(await readdir(join(path, 'content'))).length, await cache.find('earliest')]).toEqual([
    2,
    undefined,
  ]);
  await cache.trim(0);
  expect([await cache.find('earlier'), await cache.find('now')]).toEqual([undefined, expect.any(String)]);
});
