import { afterAll, expect, test } from 'vitest';
import { openShop } from '../dependencies/support.ts';
import { startCondaChannel } from '../scenarios/support/conda-channel.ts';

const TOKEN = 'k7Qp2-made-up-Xv9';
const secrets = { values: { NPM_TOKEN: TOKEN }, revision: '1', unreadable: [] };

const channel = await startCondaChannel();
afterAll(channel.close);

const npmrc = ({ url, host }) =>
  `registry=${url}/\r\n@acme:registry=${url}/\r\n//${host}/:_authToken=\${NPM_TOKEN}\r\n`;

/** Each manager's program, its lockfile, and its settings as people write them. */
const MANAGERS = {
  pnpm: ['pnpm', 'pnpm-lock.yaml', (server) => ({ '.npmrc': npmrc(server), 'pnpm-workspace.yaml': '' })],
  'Yarn 1': [
    'yarn',
    'yarn.lock',
    (server, dist) => ({
      '.npmrc': npmrc(server),
      '.yarnrc': `registry "${server.url}"\n`,
      'yarn.lock': `"@acme/private@^1.0.0":\n  version "1.0.0"\n  resolved "${dist.tarball}#${dist.shasum}"\n  integrity ${dist.integrity}\n`,
    }),
  ],
  'Yarn Berry': [
    'yarn',
    'yarn.lock',
    ({ url }) => ({
      '.yarnrc.yml': `npmRegistryServer: ${url}\nunsafeHttpWhitelist: [127.0.0.2]
npmScopes: { acme: { npmRegistryServer: "${url}", npmAuthToken: "\${NPM_TOKEN}" } }\n`,
    }),
  ],
  Bun: [
    'bun',
    'bun.lock',
    ({ url }) => ({
      'bunfig.toml': `[install]\nregistry = "${url}/"\nscopes."@acme" = { token = "$NPM_TOKEN", url = "${url}/" }\n`,
    }),
  ],
};

test.each(Object.entries(MANAGERS))(
  '%s installs a private package, an agent adds a public one, and its manifests are set up without the token',
  async (name, [program, lockfile, settings]) => {
    const packages = { npm: ['@acme/private', 'public'], token: TOKEN };
    const { commit, run, asAgent, project, server } = await openShop(channel.settings, packages);
    const packageManager = name === 'Yarn Berry' ? `yarn@${await server.publishBerry()}` : undefined;
    const manifest = (more) => ({
      'package.json': JSON.stringify({
        ...{ name: 'app', private: true, packageManager },
        dependencies: { '@acme/private': '^1.0.0', ...more },
        scripts: { names: `node -p "require('@acme/private').name + ' ' + require('public').name"` },
      }),
    });
    const trunk = await commit({ ...settings(server, server.dists['@acme/private']), ...manifest() });
    const codebase = project(trunk, { secrets });

    const script = `${program} add ${name === 'pnpm' ? '-w ' : ''}public@1.0.0 > /tmp/log || cat /tmp/log
      ! grep -r made-up . ~ && echo @@@ && cat ${lockfile}`;
    const [complaints, locked] = (await asAgent(codebase, script)).output.split('@@@\n');
    expect(locked, complaints).toContain('public');

    const changed = await commit({ ...manifest({ public: '1.0.0' }), [lockfile]: `${locked}\n` }, trunk);
    expect(await run(codebase, `${program} run names`, changed)).toEqual([
      'installed',
      expect.stringContaining('@acme/private public'),
    ]);
  },
  300_000,
);
