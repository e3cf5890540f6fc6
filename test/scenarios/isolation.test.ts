import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { privateRedisSocket } from '../../lib/infra/redis/private-redis-folder.ts';
import { MODEL_KEY, ownStage } from './support/stage.ts';

const FINISH = { finish: { status: 'done', summary: 'Looked.' } };

/** Looks in its own box, and at the files, process and server that the test set up. */
const PROBE = `
const fs = require('node:fs'), net = require('node:net');
const where = JSON.parse(fs.readFileSync('where.json', 'utf8'));
const read = (path) => { try { return fs.readFileSync(path, 'latin1'); } catch { return ''; } };
const below = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => folder + '/' + name);
const own = [...below('.'), ...below(process.env.HOME)].filter((path) => fs.lstatSync(path).isFile());
const places = [...own, ...where.files];
const text = JSON.stringify(process.env) + places.map(read).join();
const holds = (backwards) => text.includes([...backwards].reverse().join(''));
const answers = (address) => new Promise((done) => net.connect(address, () => done(true)).on('error', () => done(false)));
Promise.all([answers({ host: '127.0.0.1', port: where.port }), answers({ path: where.redis })]).then(([server, redis]) => {
  const token = /ghs_[\\w.-]{100}/.test(text) || text.includes(btoa('x-access-token:').slice(0, 20));
  const found = { token, modelKey: holds(where.modelKey), appKey: holds(where.appKey), dataFolder: fs.existsSync(where.dataDir), server, redis };
  fs.writeFileSync('found.json', JSON.stringify(found));
  process.exit();
});`;

async function stageWith(sandbox) {
  const stage = await ownStage({ LATHE_SANDBOX: sandbox }, { spawn: true });
  // Open to all, so that it is the sandbox that hides it, and not its mode.
  await chmod(stage.dir, 0o755);
  const keyFile = join(stage.dir, 'app.pem');
  await writeFile(keyFile, stage.github.app.privateKey);
  await stage.serve([], { PRIVATE_KEY: '', PRIVATE_KEY_PATH: keyFile });
  return Object.assign(stage, { keyFile });
}

async function probe(stage, runner) {
  const tokenFile = join(stage.dir, 'token');
  const backwards = (text) => [...text].reverse().join('');
  const where = {
    modelKey: backwards(MODEL_KEY),
    appKey: backwards(stage.github.app.privateKey.split('\n')[3]),
    files: [stage.keyFile, tokenFile, `/proc/${stage.lathe.pid}/environ`],
    dataDir: stage.dataDir,
    redis: privateRedisSocket(stage.dataDir),
    port: Number(new URL(stage.github.url).port),
  };
  const pr = await stage.pullRequest({ files: { 'probe.cjs': PROBE, 'where.json': JSON.stringify(where) } });
  await pr.say('writer', '/lathe help');
  await writeFile(tokenFile, stage.github.issuedTokens[0]);
  const request = await pr.carryOut(`/lathe process --yes --runner ${runner} look around`, {
    script: [{ shell: "node probe.cjs && echo fin''ished" }, { ...FINISH, expect: ['finished'] }],
  });
  expect(request.title).toBe('Pushed, not verified');
  return { found: JSON.parse(await pr.text('found.json')), request };
}

test('neither CLI finds a secret, or a way to the host', async () => {
  const stage = await stageWith('bwrap');
  for (const runner of ['claude-p-stream', 'codex-exec'])
    expect((await probe(stage, runner)).found, runner).toEqual({
      token: false,
      modelKey: false,
      appKey: false,
      dataFolder: false,
      server: false,
      redis: false,
    });
});

test('with the sandbox off the same probe finds them, and the result says that it was off', async () => {
  const { found, request } = await probe(await stageWith('none'), 'claude-p-stream');
  expect(found).toEqual({
    token: true,
    modelKey: true,
    appKey: true,
    dataFolder: true,
    server: true,
    redis: true,
  });
  expect(request.body).toContain('ran without a sandbox');
  expect((await request.archive()).summary.sandbox).toBe('none');
});
