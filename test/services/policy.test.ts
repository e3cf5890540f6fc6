import { describe, expect, test } from 'vitest';
import { parsePolicy } from '../../lib/domain/policy/policy-file.ts';
import { environmentFor } from '../../lib/task/services/environment.ts';
import { moveToFreePorts } from '../../lib/task/services/on-host.ts';
import { planOf, workflow } from './support.ts';

const parse = (text) => parsePolicy(Buffer.from(text), 'claude');
const CI = workflow(`jobs:
  test:
    services: { db: { image: postgres:16, env: { POSTGRES_PASSWORD: pw } }, cache: redis }
    env: { DATABASE_URL: 'postgres://postgres:pw@localhost/ci', DB_HOST: localhost, DB_PASSWORD: pw }`);

describe('env', () => {
  test('keeps each value as it was typed', () => {
    const { policy } = parse('env:\n  A: 1.10\n  B: True\n  C:\n  D: 007\n  OPENAI_API_KEY: "x y"');
    expect(policy.env).toEqual({ A: '1.10', B: 'True', C: '', D: '007', OPENAI_API_KEY: 'x y' });
  });

  test.each([
    ['my-name: x', 'is not a variable’s name'],
    ['https_proxy: x', 'would change the proxy'],
    ['NO_PROXY: x', 'would change the proxy'],
    ['ANTHROPIC_BASE_URL: x', 'only the operator'],
    ['OPENAI_BASE_URL: x', 'only the operator'],
    ['CLAUDE_CODE_USE_BEDROCK: 1', 'only the operator'],
    ['PATH: /bin', 'is set by the sandbox'],
    ['A: [b]', 'must be a text'],
    ['A: "\\0"', 'NUL'],
    [`A: $${'{{ secrets.A }}'}`, 'never a secret'],
    [`A: ${'x'.repeat(4097)}`, 'longer than 4096'],
    [Array.from({ length: 101 }, (_, n) => `A${n}: x`).join('\n  '), 'limit of 100'],
  ])('is refused: %#', (line, message) => {
    expect(parse(`env:\n  ${line}`).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
  });

  test('wins over what was detected, and its users and databases are made', () => {
    const env = { DATABASE_URL: 'postgres://me:p%40ss@localhost:5432/mine' };
    const { variables, services } = planOf(CI, { env });
    expect(variables).toMatchObject(env);
    expect(services[0].logins).toContainEqual({ user: 'me', password: 'p@ss', database: 'mine' });
  });

  test.each([
    ['mysql', {}, 'mysql://root:mine@localhost/test', { MYSQL_PWD: 'mine' }],
    ['postgres', CI, 'postgres://postgres:mine@localhost/ci', { PGPASSWORD: 'mine', PGDATABASE: 'ci' }],
    ['postgres', CI, 'postgres://me@localhost/a', { PGUSER: 'me', PGPASSWORD: 'pw', PGDATABASE: 'a' }],
    ['postgres', {}, 'postgres://me:mine@localhost/a', { PGUSER: 'me', PGDATABASE: 'a' }],
  ])('gives %s its password, and the usual variables follow: %#', (name, files, DATABASE_URL, usual) => {
    expect(planOf(files, { services: [name], env: { DATABASE_URL } }).variables).toMatchObject(usual);
  });

  test('moves a server to the port that it names, and no variable of the CI’s leads to the old one', () => {
    const ci = workflow(`jobs:
  test: { services: { db: { image: postgres:16, ports: ['5433:5432'] } }, env: { PGPORT: 5433 } }`);
    expect(planOf(ci, { env: { DATABASE_URL: 'postgres://localhost/a' } })).toMatchObject({
      servers: ['postgres 16 5432'],
      variables: { PGPORT: '5432' },
    });
  });

  test('cannot replace the operator’s variables', () => {
    const own = { NPM_CONFIG_REGISTRY: 'https://a.test', TZ: 'UTC' };
    expect(environmentFor(planOf({}), own, { npm_config_registry: 'https://b.test' })).toMatchObject({
      env: expect.not.objectContaining({ NPM_CONFIG_REGISTRY: 'https://a.test' }),
      leftOut: [{ what: 'NPM_CONFIG_REGISTRY' }],
    });
  });
});

describe('services', () => {
  test('names the item that is wrong', () => {
    expect(parse('services:\n  - redis\n  - postgresql').problems).toMatchObject([
      { line: 3, message: expect.stringContaining('"postgresql" is not postgres, mysql or redis') },
    ]);
  });

  test('gives just those that it lists, as CI has them or else plain', () => {
    expect(planOf(CI, { services: ['mysql', 'postgres', 'mysql'] }).servers).toEqual([
      'postgres 16 5432',
      'mysql 3306',
    ]);
    const { servers, variables } = planOf(CI, { services: [] });
    expect([servers, variables]).toEqual([[], {}]);
  });

  test.each([
    [[], 'postgresql'],
    [['postgres://'], 'postgresql'],
    [['postgresql+asyncpg://'], 'postgresql+asyncpg'],
    [['postgresql+asyncpg://', 'postgresql://'], 'postgresql'],
  ])('code with %j gets a URL that starts with %s', (code, scheme) => {
    const { variables } = planOf({}, { services: ['postgres'], code });
    expect(variables.DATABASE_URL).toBe(`${scheme}://postgres@127.0.0.1:5432/test`);
  });

  test('auto leaves a server to the commands that start their own', () => {
    const verify = ['pg_virtualenv npm test'];
    const { servers, variables, passedOver } = planOf(CI, { verify });
    expect([servers, variables.DATABASE_URL]).toEqual([['redis 6379'], undefined]);
    expect(passedOver).toMatchObject([{ what: 'postgres' }]);
    expect(planOf(CI, { verify, services: ['postgres'] }).servers).toEqual(['postgres 16 5432']);
  });

  test('a plain one follows the port and the password in env', () => {
    const env = { PGPORT: '5444', QUEUE: 'redis://:pw@localhost:7000' };
    expect(planOf({}, { services: ['postgres', 'redis'], env }).variables).toMatchObject({
      DATABASE_URL: 'postgresql://postgres@127.0.0.1:5444/test',
      REDIS_URL: 'redis://:pw@127.0.0.1:7000',
    });
  });

  test('a server that cannot be had takes its variables with it', () => {
    const plan = planOf(CI);
    const { env } = environmentFor({ ...plan, services: plan.services.slice(1) }, {}, {});
    expect(Object.keys(env)).toEqual(['REDIS_URL', 'REDIS_HOST', 'REDIS_PORT']);
  });

  test('on the host, no variable leads to the usual port', async () => {
    const own = { TEST_URL: 'postgres://localhost/mine', DB_PORT: '5432', TZ: 'UTC' };
    const plan = planOf(CI, { env: own });
    const moves = await moveToFreePorts(plan.services);
    const { env } = environmentFor(plan, own, {}, moves);
    const login = `postgres://postgres:${env.PGPASSWORD}@127.0.0.1:${moves[0].to.port}`;
    expect(env).toMatchObject({
      DATABASE_URL: `${login}/ci`,
      TEST_URL: `${login}/mine`,
      DB_PORT: env.PGPORT,
      TZ: 'UTC',
    });
    expect(Object.values(env).filter((value) => /^(pw|localhost)$|\b(5432|6379)$/.test(value))).toEqual([]);
  });
});
