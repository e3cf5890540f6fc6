import { expect, test } from 'vitest';
import { openShop } from './support.ts';

const PACKAGES = { npm: ['alpha', 'beta'], python: ['alpha', 'beta'] };
const SHOW = `node -p "require('alpha').name + ' ' + require('beta').name"`;
const manifest = (more = {}) => ({
  'package.json': JSON.stringify({ name: 'app', private: true, dependencies: { alpha: '1.0.0' }, ...more }),
});

test('Yarn 1 installs a workspace and adds to it, and what a script built is not kept', async () => {
  const resources = await openShop({}, PACKAGES);
  const trunk = await resources.commit({
    ...manifest({
      packageManager: 'yarn@1.22.22',
      workspaces: ['b'],
      scripts: { postinstall: 'mkdir dist || true' },
    }),
    'b/package.json': '{"name":"b","version":"1.0.0"}',
    '.yarnrc': `registry "${resources.server.url}"\n`,
  });
  const line = `ls . node_modules | xargs; yarn add -W beta > log 2>&1 && ${SHOW}`;
  expect(await resources.run(resources.project(trunk), line)).toEqual([
    'installed',
    '.: b node_modules package.json node_modules: alpha b\nalpha beta',
  ]);
});

test('Yarn Berry is fetched at the pinned version, installs and adds', async () => {
  const resources = await openShop({}, PACKAGES);
  const trunk = await resources.commit({
    ...manifest({ packageManager: `yarn@${await resources.server.publishBerry()}` }),
    '.yarnrc.yml': `npmRegistryServer: ${resources.server.url}\nunsafeHttpWhitelist: [127.0.0.2]\n`,
  });
  const line = `yarn node -p "require('alpha').name" && yarn add beta > log && yarn ${SHOW} || cat log`;
  expect(await resources.run(resources.project(trunk), line)).toEqual(['installed', 'alpha\nalpha beta']);
});

test('pnpm adds to what it installed in another sandbox', async () => {
  const resources = await openShop({}, PACKAGES);
  const project = resources.project(await resources.commit({ ...manifest(), 'pnpm-workspace.yaml': '' }));
  expect(
    await resources.run(project, `pnpm add -w beta > log && ${SHOW} && ls -A | xargs || cat log`),
  ).toEqual([
    'installed',
    'alpha beta\n.git log node_modules package.json pnpm-lock.yaml pnpm-workspace.yaml',
  ]);
});

test('pip adds to a venv that was made in another sandbox', async () => {
  const resources = await openShop({}, PACKAGES);
  const project = resources.project(
    await resources.commit({ 'requirements.txt': 'alpha\n', 'src/own.py': '' }),
  );
  const script =
    'pip install --quiet beta; python -c "import alpha, beta, own; print(alpha.name, beta.name)"';
  expect(await resources.asAgent(project, script)).toMatchObject({
    output: 'alpha beta',
    files: ['requirements.txt', 'src/own.py'],
  });
});
