// Installs Lathe outside the clone, as a user would, and has its demo run `lathe serve` and the dashboard.
// With no argument it installs what `npm pack` makes. Otherwise it installs that, such as a git URL.
import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const root = fileURLToPath(new URL('..', import.meta.url));
const DEADLINE_MS = 10 * 60_000;

/**
 * @param {string} folder
 * @returns {Promise<string>} the tarball's path
 */
async function pack(folder) {
  const { stdout } = await execa('npm', ['pack', '--pack-destination', folder], { cwd: root });
  return join(folder, stdout.split('\n').at(-1) ?? '');
}

/**
 * @param {string} origin
 * @param {string} token
 * @returns {Promise<void>}
 */
async function checkDashboard(origin, token) {
  const page = await (await fetch(origin)).text();
  const assets = page.match(/\/assets\/[^"]+/g) ?? [];
  assert.ok(assets.length > 0, `The dashboard names no script:\n${page}`);
  for (const path of assets) assert.equal((await fetch(origin + path)).status, 200, path);
  const runs = await fetch(`${origin}/api/runs`, { headers: { authorization: `Bearer ${token}` } });
  assert.match(await runs.text(), /"kind":"pushed"/);
}

/**
 * @param {string} folder
 * @returns {Promise<void>}
 */
async function check(folder) {
  const source = process.argv[2] ?? (await pack(folder));
  await execa('npm', ['install', '--prefix', folder, '--no-audit', '--no-fund', source], { cwd: folder });
  // A user has Redis and bubblewrap on PATH. Here they may be in .tools.
  const env = { PATH: [process.env.PATH, join(root, '.tools', 'bin')].join(delimiter), HOME: folder };
  const lathe = join(folder, 'node_modules', '.bin', 'lathe');
  const options = { cwd: folder, env, extendEnv: false, reject: false, timeout: DEADLINE_MS };
  const demo = execa(lathe, ['demo', '--serve', '--runner', 'command'], options);
  try {
    for await (const line of demo) {
      const [, origin, token] = /(http:\S+)\/login#token=(\S+)/.exec(line) ?? [];
      if (!origin || !token) continue;
      return await checkDashboard(origin, token).finally(() => demo.kill('SIGINT'));
    }
    assert.fail(`The demo ended early:\n${(await demo).stdout}\n${(await demo).stderr}`);
  } finally {
    await demo;
  }
}

const folder = await mkdtemp(join(tmpdir(), 'lathe-package-'));
await check(folder).finally(() => rm(folder, { recursive: true, force: true }));
console.log('The installed package ran its demo, and served the dashboard.');
