import { expect, test } from 'vitest';
import { linesFor, setupFailureFor } from '../../lib/features/eval/fixtures/hidden-tests.ts';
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

test.each([
  ['web', 'cd web && npm test', true],
  ['web', 'cd web/a && npm test', true],
  ['web', 'npm test', false],
  ['', 'bundle exec rspec', true],
  ['', 'cd web && npm test', false],
])(
  'a project in %j is not set up, and `%s` then says nothing of a harness: %s',
  (folder, line, isSpoiled) => {
    const failed = { command: 'install', failure: 'failed' };
    const setup = { status: 'installed', unready: [{ folder, failed }] };
    expect(setupFailureFor([line], setup)).toBe(isSpoiled ? failed : undefined);
  },
);
