import { expect, test } from 'vitest';
import { interpolate } from '../../lib/task/services/detect/interpolate.ts';
import { planOf, workflow } from './support.ts';

/** With `@{` for `${`, which a template would take for its own. */
const text = (template) => template.replaceAll('@{', '$'.concat('{'));
const DB = 'services: { db: { image: postgres, ports: ["5432:5432"] } }';

test('a compose file, its override and its variables give the servers', () => {
  const { services, env } = planOf({
    '.env': text('PASSWORD="p w"\r\nNAME=shop\r\nDB=@{NAME}_dev\r\nSMTP_HOST=mail\r\n'),
    'env/app.env.example': 'CELERY_BROKER=redis://:secret@cache/2\nSECRET_KEY=x',
    'compose.yml': text(`
x-base: &base
  image: postgres:@{PG:-16}
services:
  db:
    <<: *base
    command: postgres -c max_connections=200 -c shared_preload_libraries=x
    environment:
      - POSTGRES_PASSWORD=@{PASSWORD:?unset}
      - POSTGRES_DB=$DB
    volumes: [data:/var/lib/postgresql, ./db/init:/docker-entrypoint-initdb.d:ro, ../up:/docker-entrypoint-initdb.d/x]
  cache: { image: 'redis:7', command: [redis-server, --requirepass, secret] }
  old: { image: mysql, profiles: [legacy] }
  proxy: { image: traefik }
  app:
    build: .
    env_file: env/app.env
    environment:
      DATABASE_URL: postgresql+asyncpg://postgres:p%20w@db:5432/@{DB}
      POSTGRES_SERVER: db`),
    'compose.override.yml': 'services: { db: { ports: [{ published: 15432, target: 5432 }] } }',
  });
  expect(services).toMatchObject([
    { name: 'redis', version: '7', port: 6379, logins: [{ password: 'secret' }] },
    { name: 'postgres', version: '16', port: 15_432, hostNames: ['db'], seeds: ['db/init'] },
  ]);
  expect(services[1].logins).toEqual([{ user: 'postgres', password: 'p w', database: 'shop_dev' }]);
  expect(services[1].settings).toEqual({ max_connections: '200' });
  expect(env).toEqual({
    DB: 'shop_dev',
    CELERY_BROKER: 'redis://:secret@127.0.0.1:6379/2',
    DATABASE_URL: 'postgresql+asyncpg://postgres:p%20w@127.0.0.1:15432/shop_dev',
    ...{ POSTGRES_SERVER: '127.0.0.1', POSTGRES_PORT: '15432' },
  });
});

test.each([
  ['$A @{A} $$A @{NONE}', 'a a $A '],
  ['@{EMPTY:-x} @{EMPTY-x} @{NONE-x} @{NONE:-@{A}}', 'x  x a'],
  ['@{A:+y} @{EMPTY:+y} @{A:?needed}', 'y  a'],
])('%s', (template, filled) => {
  expect(interpolate(text(template), new Map(Object.entries({ A: 'a', EMPTY: '' })))).toBe(filled);
});

test.each([
  ['docker-compose.yaml', true],
  ['backend/docker/compose.dev.yml', true],
  ['.devcontainer/docker-compose.yml', true],
  ['docker-compose.prod.yml', false],
  ['deploy/compose.yaml', false],
  ['examples/blog/compose.yaml', false],
])('%s is read: %s', (path, isRead) => {
  expect(planOf({ [path]: DB }).servers).toEqual(isRead ? ['postgres 5432'] : []);
});

test('a file that only runs a published image starts nothing', () => {
  const compose = 'services: { app: { image: acme/app }, db: { image: postgres } }';
  expect(planOf({ 'compose.yml': compose })).toMatchObject({ servers: [], variables: {} });
});

test('tests that may use SQLite get no server, unless the file is for tests or the policy lists it', () => {
  const code = ['sqlite:/'];
  const guessed = planOf({ 'compose.yml': DB }, { code });
  expect([guessed.servers, guessed.variables]).toEqual([[], {}]);
  expect(guessed.passedOver).toMatchObject([
    { what: 'postgres', why: expect.stringContaining('list it in services') },
  ]);
  expect(planOf({ 'compose.test.yml': DB }, { code }).servers).toEqual(['postgres 5432']);
  expect(planOf({ 'compose.yml': DB }, { code, services: ['postgres'] }).services).toMatchObject([
    { because: 'compose.yml' },
  ]);
});

test('of two databases, the one for tests gets the usual variables, and each a port of its own', () => {
  const { servers, variables } = planOf({
    'compose.yml': `services:
      db: { image: postgres }
      db-test: { image: postgres, environment: { POSTGRES_DB: t } }
      app: { build: ., environment: { MAIN: 'postgres://db/a' } }`,
  });
  expect(servers).toEqual(['postgres 5432', 'postgres 5433']);
  expect(variables).toMatchObject({ PGDATABASE: 't', MAIN: 'postgres://127.0.0.1:5433/a' });
});

test.each([
  ['npm test', []],
  ['docker compose up -d db && npm test', ['postgres 5432']],
  ['make db && pytest', ['postgres 5432']],
  ['npm run lint', ['postgres 5432']],
])('with a CI that runs `%s`, a compose file gives %j', (line, servers) => {
  const ci = workflow(`jobs: { a: { steps: [{ run: '${line}' }] } }`);
  expect(planOf({ 'compose.yml': DB, ...ci }).servers).toEqual(servers);
});

test('a server that is built from a Dockerfile is known by its label', () => {
  const compose =
    'services: { postgres: { build: ./pg, image: acme_pg, env_file: [./.envs/.local/.postgres] } }';
  const files = { 'docker-compose.local.yml': compose, '.envs/.local/.postgres': "POSTGRES_PASSWORD='a$b'" };
  expect(planOf(files).variables).toMatchObject({ PGPASSWORD: 'a$b' });
});
