import { afterAll, expect, test } from 'vitest';
import { startCondaChannel } from '../../scenarios/support/conda-channel.ts';
import { execIn, nameOf } from '../../scenarios/support/fleet.ts';
import { sharedStage } from '../../scenarios/support/stage.ts';

const channel = await startCondaChannel();
afterAll(channel.close);
const stage = sharedStage(channel.settings);
const DONE = { finish: { status: 'done', summary: 'Done.' } };

const CI = `on: [push, pull_request]
jobs:
  backend:
    runs-on: ubuntu-latest
    services:
      postgres:
        image: postgres:17
        env: { POSTGRES_USER: shop, POSTGRES_PASSWORD: secret }
        ports: ['5433:5432']
    steps:
      - run: cd backend && python -m unittest
        env: { SHOP_DB: 'postgresql://shop:secret@localhost:5433/shop_test' }
`;

const STORE = `import os, subprocess

def query(sql):
    return subprocess.check_output(["psql", os.environ["SHOP_DB"], "-Atqc", sql], text=True).strip()

def total():
    return int(query("SELECT sum(price) FROM item"))
`;

/** It fails on a database that an earlier command has used. */
const STORE_TEST = `import unittest
from store import query, total

class Store(unittest.TestCase):
    def test_total(self):
        query("CREATE TABLE item (price int); INSERT INTO item VALUES (2), (3)")
        self.assertEqual(total(), 5)
`;

const SHOP = {
  '.github/workflows/ci.yml': CI,
  'backend/pyproject.toml': '[project]\nname = "backend"\nversion = "1"\n',
  'backend/store.py': STORE,
  'backend/test_store.py': STORE_TEST,
  'frontend/package.json': JSON.stringify({ name: 'frontend', scripts: { test: 'node --test' } }),
  'frontend/price.test.js': "require('node:test')('shows a price', () => {});\n",
};

test('a repository in Node and Python is verified on Postgres, with no settings', async () => {
  const elsewhere = { '.github/workflows/ci.yml': CI.replace('5433', '6000') };
  const pr = await stage.pullRequest({ repository: { files: SHOP }, files: elsewhere });
  const edit = `echo '// Shown.' >> frontend/price.test.js; sed -i 's/sum(price)/coalesce(sum(price), 0)/' backend/store.py`;

  const request = await pr.carryOut('/lathe process --yes --runner claude-p-stream count an empty shop', {
    script: [
      {
        expect: ['postgres 17.10 at 127.0.0.1:5433', 'SHOP_DB'],
        shell: `${edit}; cd backend && python3 -m unittest`,
      },
      { expect: ['Ran 1 test'], shell: `psql "$SHOP_DB" -Atc "SELECT 'rows: ' || count(*) FROM item"` },
      { expect: ['rows: 2'], ...DONE },
    ],
  });

  expect(request.title).toBe('Pushed, verified');
  expect(request.body).toContain('| postgres 17.10 |');
  const { summary } = await request.archive();
  expect(summary.services.started).toEqual([
    { name: 'postgres', version: '17.10', because: '.github/workflows/ci.yml' },
  ]);
  expect(summary.verification.tests).toMatchObject({ ran: 2 });
  expect(await pr.repository.git('diff', '--name-only', 'feature^', 'feature')).toBe(
    'backend/store.py\nfrontend/price.test.js',
  );
});

test("Codex's shell reaches the servers, and has the policy's variables but for a model's key", async () => {
  const policy = `services: [redis]
env: { SECRET_KEY: 1.10, ANTHROPIC_API_KEY: made-up }
verify: ['[ "$(redis-cli dbsize) $SECRET_KEY $ANTHROPIC_API_KEY" = "0 1.10 made-up" ]']`;
  const pr = await stage.pullRequest({ repository: { policy } });

  const request = await pr.carryOut('/lathe process --yes --runner codex-exec note it', {
    script: [
      { shell: 'redis-cli set word "$SECRET_KEY/$ANTHROPIC_API_KEY"' },
      { shell: 'redis-cli -u "$REDIS_URL" get word > noted' },
      DONE,
    ],
  });

  expect([request.title, await pr.text('noted')]).toEqual(['Pushed, verified', '1.10/\n']);
});

test("a Sprite's commands share their servers' data", async () => {
  const repository = await stage.repository({ policy: 'services: [redis]' });
  await stage.api.post('/api/sprites', { name: 'desk', tags: { repo: nameOf(repository) } });

  await execIn(stage.api, 'desk', 'redis-cli set a 1');

  expect(await execIn(stage.api, 'desk', 'redis-cli incr a')).toBe('2\n');
});

test('an update with no agent names its servers, and one that was guessed where the checks failed before too', async () => {
  const files = {
    'compose.yml': 'services: { cache: { image: redis, ports: [6379] } }',
    '.github/lathe.yml': `verify: ['[ -z "$REDIS_URL" ]']`,
  };
  const pr = await stage.pullRequest({ repository: { files } });
  await pr.repository.push({ by: 'writer', branch: 'main', files: { 'base.txt': 'new\n' } });

  const request = await pr.carryOut('/lathe update --yes');
  expect(request.body).toMatch(/Lathe started redis, since `compose.yml` has it.*\| redis \d/s);
  const { summary } = await request.archive();
  const { data } = await stage.api.get(`/api/runs/${summary.run_id}`);
  const started = [{ name: 'redis', because: 'compose.yml' }];
  expect([summary.services.started, data.services]).toMatchObject([started, started]);
});

const BROKEN =
  "services: { cache: { image: redis, ports: [6379], command: '--maxmemory-policy odd' }, db: { image: mongo } }";

test('a server that was only guessed and does not start is named, and the run goes on', async () => {
  const files = { 'compose.yml': BROKEN, '.github/lathe.yml': `verify: ['[ -z "$REDIS_URL" ]']` };
  const request = await (await stage.pullRequest({ repository: { files } })).run('touch new');

  expect(request.title).toBe('Pushed, verified');
  expect(request.body).toMatch(/`redis`, from `compose.yml`, did not start.*`mongo`.*maxmemory-policy/s);
});

test('one that the policy lists stops the run, with its log, before the model is asked', async () => {
  const files = { 'compose.yml': BROKEN, '.github/lathe.yml': 'services: [redis]' };
  const request = await (await stage.pullRequest({ repository: { files } })).run('touch new');

  expect(request.body).toMatch(/lacks redis.*did not start.*maxmemory-policy/s);
  expect(stage.model.requests).toEqual([]);
});
