import { expect, test } from 'vitest';
import { planOf, workflow } from './support.ts';

const job = (text) => workflow(`jobs:\n  test:\n${text.replace(/^/gm, '    ')}`);

const CI = `
env:
  DB_NAME: shop
  CODECOV_TOKEN: abc
jobs:
  test:
    strategy:
      matrix:
        pg: [9.6, 16, 14]
    env:
      RAILS_ENV: test
      NODE_ENV: production
      DB_PASSWORD: @{{ secrets.DB_PASSWORD }}
      STAGING_DATABASE_URL: postgres://u:p@db.example.com/shop
      PGSOCKET: /var/run/postgresql
      LATHE_DB: x
    services:
      db:
        image: postgres:@{{ matrix.pg }}-alpine
        env: { POSTGRES_USER: app, POSTGRES_PASSWORD: 0123, POSTGRES_DB: "@{{ env.DB_NAME }}" }
        ports: ['5433:5432']
      cache:
        image: redis
        ports: [6379/tcp]
      search:
        image: docker.elastic.co/elasticsearch/elasticsearch:8.1.0
    steps:
      - run: npm test
        env:
          DATABASE_URL: postgres://app:0123@localhost:5433/shop_test
          QUEUE: redis://localhost:@{{ job.services.cache.ports['6379'] }}/1
      - run: npm run seed
        env: { DATABASE_URL: 'postgres://app:0123@localhost:5433/other' }
`;

test.each([CI, `\ufeff${CI.replaceAll('\n', '\r\n')}`])(
  'a job gives its servers, users, ports and variables',
  (text) => {
    const { servers, services, variables, unavailable } = planOf(workflow(text));
    expect(servers).toEqual(['redis 6379', 'postgres 16 5433']);
    expect(services[1].logins.map(({ user, database }) => `${user}/${database}`)).toEqual([
      'app/shop',
      'app/shop_test',
    ]);
    expect(variables).toEqual({
      ...{ DATABASE_URL: 'postgres://app:0123@localhost:5433/shop_test', DB_NAME: 'shop', RAILS_ENV: 'test' },
      ...{ PGHOST: '127.0.0.1', PGPORT: '5433', PGUSER: 'app', PGPASSWORD: '0123', PGDATABASE: 'shop' },
      ...{ REDIS_URL: 'redis://127.0.0.1:6379', REDIS_HOST: '127.0.0.1', REDIS_PORT: '6379' },
      QUEUE: 'redis://localhost:6379/1',
    });
    expect(unavailable).toMatchObject([{ what: 'elasticsearch' }]);
  },
);

test.each([
  ['postgis/postgis:16-3.4', { name: 'postgres', version: '16', extension: 'postgis' }],
  ['pgvector/pgvector:0.8.0-pg17', { name: 'postgres', version: '17', extension: 'vector' }],
  ['bitnami/postgresql:15.4.0', { name: 'postgres', version: '15' }],
  ['localhost:5000/library/postgres@sha256:12ab', { name: 'postgres', version: undefined }],
  ['postgres:@{{ inputs.version }}', { name: 'postgres', version: undefined }],
  ["@{{ secrets.IMAGE || 'mysql:8.0' }}", { name: 'mysql', version: '8' }],
  ['mariadb:11.4', { name: 'mysql', version: undefined }],
  ['valkey/valkey:8', { name: 'redis', version: undefined }],
])('the image %s', (image, service) => {
  expect(planOf(job(`services:\n  one:\n    image: ${image}`)).services).toMatchObject([service]);
});

test.each([
  ['run: sudo systemctl start postgresql.service', 'postgres 5432', { PGUSER: 'postgres' }],
  ['run: sudo service mysql start', 'mysql 3306', { MYSQL_PWD: 'root' }],
  ['run: sudo apt-get install -y redis-server postgresql-client', 'redis 6379', { REDIS_PORT: '6379' }],
  [
    'run: docker run -d --name mysql -e MYSQL_DATABASE=a -p 3307:3306 mysql:8.3',
    'mysql 8 3307',
    { DATABASE_URL: 'mysql://root@127.0.0.1:3307/a' },
  ],
  [
    '{ uses: supercharge/redis-github-action@1, with: { redis-version: 7, redis-port: 6380 } }',
    'redis 7 6380',
    {},
  ],
  ['{ uses: ankane/setup-postgres@v1, with: { database: shop } }', 'postgres 5432', { PGDATABASE: 'shop' }],
])('a step can start a server: %s', (step, server, variables) => {
  expect(planOf(job(`steps:\n  - ${step}`))).toMatchObject({ servers: [server], variables });
});

test.each([
  ['acme/ci/.github/workflows/test-pg.yml@main', ['postgres 5432']],
  ['acme/ci/.github/workflows/plugins-ci-redis.yml@v5', ['redis 6379']],
  ['acme/ci/.github/workflows/backup-mysql.yml@v1', []],
  ['redis/ci/.github/workflows/test.yml@redis', []],
  ['acme/ci/.github/workflows/redistribute.yml@v1', []],
])('a workflow of another repository is known by its name: %s', (uses, servers) => {
  expect(planOf(job(`uses: ${uses}\nwith: { node-version: 22 }`)).servers).toEqual(servers);
});

test('a job in a container reaches its servers by name', () => {
  const text = `container: { image: node, env: { DB_HOST: db, CACHE: 'cache:6379' } }
services: { db: { image: mysql, ports: ['3307:3306'] }, cache: redis }`;
  expect(planOf(job(text)).env).toEqual({ DB_HOST: '127.0.0.1', DB_PORT: '3307', CACHE: '127.0.0.1:6379' });
});

test('one combination of the matrix decides, with its steps', () => {
  const text = `strategy:
  matrix:
    db: [mysql, postgres]
    include: [{ db: postgres, port: 1 }, { db: mysql, port: 3310 }]
services:
  pg: { image: "@{{ matrix.db == 'postgres' && 'postgres' || '' }}" }
  my: { image: "@{{ matrix.db == 'mysql' && 'mysql' || '' }}", ports: ['@{{ matrix.port }}:3306'] }
steps:
  - { if: "matrix.db != 'mysql'", run: sudo service redis-server start }`;
  expect(planOf(job(text)).servers).toEqual(['mysql 3310']);
});

test('jobs add up, but not one that deploys or uses another database in the first one’s place', () => {
  const uses = (image, url) => `{ services: { s: ${image} }, env: { DATABASE_URL: '${url}' } }`;
  const { servers, variables, passedOver } = planOf({
    ...workflow(`jobs: { browser: ${uses('postgres:13', 'postgres://localhost/e2e')} }`, 'a-playwright'),
    ...workflow(`jobs: { deploy: ${uses('redis:6', '')} }`, 'b'),
    ...workflow(`jobs:
  test-pg: ${uses('postgres:17', 'postgres://localhost/a')}
  test-my: ${uses('mysql', 'mysql://localhost/a')}
  test-worker: { services: { s: redis:7 } }`),
    'compose.yaml': 'services: { db: { image: mysql, ports: [3306] } }',
  });
  expect(servers).toEqual(['postgres 17 5432', 'redis 7 6379']);
  expect(variables.DATABASE_URL).toBe('postgres://localhost/a');
  expect(passedOver).toMatchObject([{ what: 'mysql' }]);
});

test('tests that CI also runs on SQLite stay on it', () => {
  const files = job('strategy: { matrix: { db: [sqlite, pg] } }\nservices: { a: postgres, b: redis }');
  expect(planOf(files, { code: ['backends.sqlite3'] }).servers).toEqual(['redis 6379']);
  expect(planOf(job('services: { a: postgres }'), { code: ['backends.sqlite3'] }).servers).toEqual([
    'postgres 5432',
  ]);
});

test.each([
  `jobs: [postgres`,
  `# postgres\njobs: ${'['.repeat(5000)}`,
  `# postgres\n${'a: b\n'.repeat(20_000)}`,
])('a workflow that cannot be read is named: %#', (text) => {
  expect(planOf(workflow(text))).toMatchObject({
    servers: [],
    passedOver: [{ what: '.github/workflows/ci.yml' }],
  });
});
