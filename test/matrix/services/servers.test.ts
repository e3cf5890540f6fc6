import { afterAll, expect, test } from 'vitest';
import { openShop } from '../../dependencies/support.ts';
import { commandsIn, serve } from '../../sandbox/support.ts';
import { startCondaChannel } from '../../scenarios/support/conda-channel.ts';

const channel = await startCondaChannel();
afterAll(channel.close);

/** What each line printed, in one sandbox. */
async function outputsOf(shop, project, lines) {
  const { setup, results } = await shop.dependencyManager.run(project, project.headSha, lines);
  return {
    setup,
    outputs: results.map(({ output, failure }) => [output.trim(), failure].filter(Boolean).join(': ')),
  };
}

test('MySQL is as the compose file has it, and keeps its data from one command to the next', async () => {
  const shop = await openShop(channel.settings);
  const compose = String.raw`services:
  db:
    image: mysql:8.0
    command: --default-time-zone=+02:00
    ports: ['3307:3306']
    volumes: ['./init:/docker-entrypoint-initdb.d']
    environment: { MYSQL_USER: app, MYSQL_PASSWORD: "it's\\", MYSQL_ROOT_PASSWORD: top, MYSQL_DATABASE: my-shop }`;
  const files = { 'compose.yml': compose, 'init/1.sql': 'CREATE TABLE t (n INT); INSERT INTO t VALUES (1);' };
  const query = (sql, host) =>
    `MYSQL_PWD=$MYSQL_PASSWORD mysql -h ${host} -u $MYSQL_USER -NB $MYSQL_DATABASE -e '${sql}'`;

  const { setup, outputs } = await outputsOf(shop, shop.project(await shop.commit(files)), [
    query('INSERT INTO t VALUES (2); CREATE DATABASE more', 'db'),
    `${query('SELECT SUM(n), @@time_zone FROM t', 'localhost')}; echo $DATABASE_URL; mysql -u root -e ''`,
  ]);

  expect(setup.services.started).toEqual([{ name: 'mysql', version: '8.4.2', because: 'compose.yml' }]);
  expect(outputs).toEqual([
    '',
    expect.stringMatching(
      /^3\t\+02:00\nmysql:\/\/app:it's%5C@127.0.0.1:3307\/my-shop\n.*Access denied.*code 1$/s,
    ),
  ]);
});

test('Postgres has its extension and checks passwords, and a seed that fails is told', async () => {
  const shop = await openShop(channel.settings);
  const compose = `services:
  db:
    image: pgvector/pgvector:pg17
    ports: [5432]
    volumes: ['./init:/docker-entrypoint-initdb.d']
    environment: { POSTGRES_USER: 'a "b"', POSTGRES_PASSWORD: "$$(c) 'd'" }
  other: { image: postgres:9, ports: ['5440:5432'] }`;
  const seeds = {
    'init/1.sh': 'psql -U "$POSTGRES_USER" -c "CREATE EXTENSION vector"',
    'init/2.sql': 'nonsense;',
  };

  const { setup, outputs } = await outputsOf(
    shop,
    shop.project(await shop.commit({ 'compose.yml': compose, ...seeds })),
    [
      'true',
      `psql "$DATABASE_URL?sslmode=require" -Atc "SELECT current_user, '[3,4]'::vector <-> '[0,0]'"`,
      `psql -p 5440 -U postgres -d postgres -Atc 'SHOW port'; PGPASSWORD=wrong psql -c ''`,
    ],
  );

  expect(setup.services.started).toMatchObject([{ version: '17.10' }, { version: '17.10', wanted: '9' }]);
  expect(outputs).toEqual([
    expect.stringMatching(/could not run \.\/init\/2\.sql.*syntax error/s),
    'a "b"|5',
    expect.stringMatching(/^5440\n.*password authentication failed/s),
  ]);
});

test('a command keeps its input, its signals and its exit code, and its servers their data even if it is killed', async () => {
  const shop = await openShop(channel.settings);
  const project = shop.project(await shop.commit({ a: '' }), { policy: { services: ['redis', 'postgres'] } });
  const { sandbox, dependencyEnv } = await shop.asAgent(project, 'redis-cli -u $REDIS_URL set a 1');
  const sh = (script, more) => commandsIn(sandbox).sh(script, { ...dependencyEnv, ...more });
  const stopper = new AbortController();

  const killed = await sh(`psql -qc 'CREATE TABLE t AS SELECT 5'; redis-cli incr a; sleep 600`, {
    signal: stopper.signal,
    onLine: () => stopper.abort(),
  });
  const read = await sh(`cat; redis-cli get a; psql -Atc 'TABLE t'; echo "$LATHE_WRAPPER"; exit 7`, {
    stdin: 'in\n',
  });
  const trapped = await sh('trap "echo caught" TERM; kill -s TERM 0; exit 3');

  expect(killed.ending).toEqual({ kind: 'aborted' });
  expect([read.text, read.ending.code]).toEqual(['in\n2\n5', 7]);
  expect([trapped.text, trapped.ending.code]).toEqual(['caught', 3]);
});

test('setup has servers of its own, whose data is not cached, and runs again when a variable changes', async () => {
  const shop = await openShop(channel.settings);
  const trunk = await shop.commit({ a: '' });
  const setup = ['redis-cli set word "$WORD"', 'redis-cli get word > built'];
  const withWord = (WORD) => shop.project(trunk, { setup, policy: { services: ['redis'], env: { WORD } } });
  const look = 'cat built; redis-cli dbsize';

  expect(await shop.run(withWord('one'), look)).toEqual(['installed', 'one\n0']);
  expect(await shop.run(withWord('one'), look)).toEqual(['cached', 'one\n0']);
  expect(await shop.run(withWord('two'), look)).toEqual(['installed', 'two\n0']);
  expect((await shop.asAgent(withWord('two'), 'redis-cli set b 1')).files).toEqual(['a']);
});

test('without a sandbox, a server takes a port and a password of its own', async () => {
  const shop = await openShop({ ...channel.settings, LATHE_SANDBOX: 'none' });
  const developers = await serve({ host: '127.0.0.1', port: 0 }, () => {});
  let connections = 0;
  developers.on('connection', () => connections++);
  const { port } = developers.address();
  const env = { QUEUE: `redis://localhost:${port}/2` };
  const project = shop.project(await shop.commit({ a: '' }), { policy: { services: ['redis'], env } });
  const call = (words) => `redis-cli -p $REDIS_PORT ${words}`;

  const { outputs } = await outputsOf(shop, project, [
    call('set a 1'),
    `echo $QUEUE; ${call('get a')}; REDISCLI_AUTH= ${call('get a')} 2>/dev/null`,
  ]);

  expect(outputs[1]).toMatch(/^redis:\/\/:[\w-]{36}@127\.0\.0\.1:\d+\/2\n1\nNOAUTH/);
  expect([outputs[1].includes(`:${port}/`), connections]).toEqual([false, 0]);
});

test('a change of env runs the baseline again', async () => {
  const shop = await openShop(channel.settings);
  const trunk = await shop.commit({ a: '' });
  const checks = [{ run: '[ "$WORD" = one ]', kind: 'test', emptyWhen: [] }];
  async function failureWith(WORD) {
    const project = shop.project(trunk, { policy: { env: { WORD } } });
    return (await shop.dependencyManager.baseline(project, trunk, checks)).results[0].failure;
  }

  expect([await failureWith('one'), await failureWith('two')]).toEqual([undefined, 'exited with code 1']);
  shop.started.length = 0;
  expect([await failureWith('one'), shop.started]).toEqual([undefined, []]);
});
