import { once } from 'node:events';
import { readdir, stat } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { SANDBOX_NAMES } from '../../lib/util/settings/sandbox-names.ts';
import { install } from './installation.ts';
import { limitHit, processTag, SUCCESS } from './support.ts';

describe.each([
  { who: "the tests' own user", ordinary: false },
  { who: 'an ordinary user', ordinary: true },
])('started by $who, from a private home folder', ({ ordinary }) => {
  test('a sandbox has node, npm, git and the relay, and no more of that folder', async () => {
    const { home, start } = await install({ ordinary });
    const { stdout } = await start(`
      id -un; npm; git --exec-path=${home}/libexec/git-core helper
      node -e 'fetch(process.env.URL).then((reply) => reply.text()).then((text) => console.log(process.execPath, text))'
      find ${home} -name private -o -name main.mjs -o -name data`);
    expect(stdout.split('\n')).toEqual([
      'agent',
      'own npm',
      'own helper',
      `${home}/bin/node from the proxy`,
      JSON.stringify(SUCCESS),
    ]);
  });

  test('each limit stops a command', async () => {
    const { start } = await install({ ordinary });
    const limits = {
      LATHE_SANDBOX_MEMORY_MB: '100',
      LATHE_SANDBOX_PROCESSES: '16',
      LATHE_SANDBOX_FILE_MB: '1',
    };
    const scripts = {
      memory: "node -e 'const held = Buffer.alloc(2e8, 1); setTimeout(() => held, 6e5)'",
      processes: 'for i in $(seq 20); do sleep 600 & done; wait',
      'file-size': 'head -c 2000000 /dev/zero > big; true',
    };
    for (const [limit, script] of Object.entries(scripts)) {
      expect(JSON.parse((await start(script, limits)).stdout)).toEqual(limitHit(limit));
    }
  });

  test('locked folders, deep trees and symlinks are removed', async () => {
    const { home, start } = await install({ ordinary });
    const before = await stat(`${home}/private`);
    const { stdout } = await start(`set -e
      mkdir -p locked/inner /tmp/locked/inner; ln -s ${home} ${home}/private locked/inner
      chmod 000 locked/inner locked /tmp/locked
      node -e 'for (let i = 0; i < 600; i++) { fs.mkdirSync("0123456789"); process.chdir("0123456789") } fs.chmodSync(".", 0)'
      chmod 000 . ~`);
    expect(JSON.parse(stdout)).toEqual(SUCCESS);
    expect(await readdir(home)).not.toContain('data');
    expect(await stat(`${home}/private`)).toMatchObject({ mode: before.mode, ctimeMs: before.ctimeMs });
  });

  test.each(SANDBOX_NAMES)('under %s, a command dies when Lathe is killed', async (kind) => {
    const { start } = await install({ ordinary });
    const { tag, count } = processTag();
    const lathe = start(`trap '' TERM HUP; (echo up; sleep 600; : ${tag}) & wait`, { LATHE_SANDBOX: kind });
    await once(lathe.stdout, 'data');
    expect(await count()).toBeGreaterThan(0);
    lathe.kill('SIGKILL');
    await expect(lathe).rejects.toMatchObject({ signal: 'SIGKILL' });
    await expect.poll(count, { timeout: 30_000 }).toBe(0);
  });
});
