import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openShop } from '../dependencies/support.ts';
import { temporaryFolder } from '../sandbox/support.ts';

test('a Python extension that may be optional stops nothing', async () => {
  const bin = await temporaryFolder();
  await chmod(bin, 0o755);
  // No compiler, and a Python without headers.
  const python = 'case "$*" in *get_config_h*) exit 1 ;; esac; echo Python 3.11.2';
  for (const [name, line] of Object.entries({ cc: 'exit 1', python3: python }))
    await writeFile(join(bin, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  const shop = await openShop({ LATHE_SANDBOX_PATHS: bin });
  const commit = await shop.commit({ 'setup.py': 'setup(ext_modules=speedups)', 'test_a.py': '' });
  expect(await shop.dependencyManager.toolsOf(shop.project(commit), [])).toMatchObject({
    missing: [],
    tools: [
      { program: 'python', version: '3.11.2' },
      { program: 'cc', origin: 'missing' },
    ],
  });
});

test("the worker's Node stands in for a later one that only CI names", async () => {
  const shop = await openShop();
  const commit = await shop.commit({
    'package.json': '{"scripts":{"test":"node --test"}}',
    '.github/workflows/ci.yml': 'on: push\nenv:\n  node-version: 98\n',
  });
  const { missing, tools } = await shop.dependencyManager.toolsOf(shop.project(commit), []);
  expect([missing, tools[0]]).toMatchObject([
    [],
    { program: 'node', version: process.versions.node, isStandIn: true },
  ]);
});
