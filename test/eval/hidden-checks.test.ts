import { expect, test } from 'vitest';
import { linesFor } from '../../lib/features/eval/fixtures/hidden-tests.ts';
import { scratchRepository } from '../harness/support.ts';
import { checksOf } from '../projects/support.ts';

test("a fixture's checks are the tests of its project, after a build that decides nothing", async () => {
  const { dir, treeOf } = await scratchRepository();
  const manifest = JSON.stringify({ scripts: { build: 'tsc', test: 'jest', lint: 'eslint' } });
  const files = { 'api/package.json': manifest, 'web/package.json': manifest };
  expect(
    await linesFor(dir, checksOf([files]), { tree: await treeOf(files), changed: ['web/a.test.js'] }),
  ).toEqual(['cd web && npm run build || true', 'cd web && npm test']);
});
