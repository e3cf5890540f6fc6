import { expect, test } from 'vitest';
import { openShop } from './support.ts';

const PACKAGES = { npm: ['alpha', 'beta'], python: ['alpha', 'beta'] };
const SHOW = `node -p "require('alpha').name + ' ' + require('beta').name"`;
const manifest = (more = {}) => ({
  'package.json': JSON.stringify({ name: 'app', private: true, dependencies: { alpha: '1.0.0' }, ...more }),
});

test('Yarn 1 installs a workspace and adds to it, and what a script built is not kept', async () => {
  const shop = await openShop({}, PACKAGES);
  const trunk = await shop.commit({
    ...manifest({
      packageManager: 'yarn@1.22.22',
      workspaces: ['b'],
      scripts: { postinstall: 'mkdir dist || true' },
    }),
    'b/package.json': '{"name":"b","version":"1.0.0"}',
    '.yarnrc': `registry "${shop.server.url}"\n`,
  });
  const line = `ls . node_modules | xargs; yarn add -W beta > log 2>&1 && ${SHOW}`;
  expect(await shop.run(shop.project(trunk), line)).toEqual([
    'installed',
    '.: b node_modules package.json node_modules: alpha b\nalpha beta',
  ]);
});

test('Yarn Berry is fetched at the pinned version, installs and adds', async () => {
  const shop = await openShop({}, PACKAGES);
  const trunk = await shop.commit({
    ...manifest({ packageManager: `yarn@${await shop.server.publishBerry()}` }),
    '.yarnrc.yml': `npmRegistryServer: ${shop.server.url}\nunsafeHttpWhitelist: [127.0.0.2]\n`,
  });
  const line = `yarn node -p "require('alpha').name" && yarn add beta > log && yarn ${SHOW} || cat log`;
  expect(await shop.run(shop.project(trunk), line)).toEqual(['installed', 'alpha\nalpha beta']);
});

test('pnpm adds to what it installed in another box', async () => {
  const shop = await openShop({}, PACKAGES);
  const project = shop.project(await shop.commit({ ...manifest(), 'pnpm-workspace.yaml': '' }));
  expect(await shop.run(project, `pnpm add -w beta > log && ${SHOW} && ls -A | xargs || cat log`)).toEqual([
    'installed',
    'alpha beta\n.git log node_modules package.json pnpm-lock.yaml pnpm-workspace.yaml',
  ]);
});

test('pip adds to a venv that was made in another box', async () => {
  const shop = await openShop({}, PACKAGES);
  const project = shop.project(await shop.commit({ 'requirements.txt': 'alpha\n', 'src/own.py': '' }));
  const script =
    'pip install --quiet beta; python -c "import alpha, beta, own; print(alpha.name, beta.name)"';
  expect(await shop.asAgent(project, script)).toMatchObject({
    output: 'alpha beta',
    files: ['requirements.txt', 'src/own.py'],
  });
});
