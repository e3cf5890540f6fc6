import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { decrypt, encrypt, keyFrom, keysOf } from '../../lib/features/secrets/cipher.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { parseLocalSettings } from '../../lib/util/settings/local-settings.ts';
import { withSecrets } from '../../lib/util/settings/setup-env.ts';
import { checkSecretName, secretValueOf } from '../../lib/util/settings/setup-secret.ts';

const TOKEN = 'k7Qp2-made-up-Xv9';
const base64 = (text) => Buffer.from(text).toString('base64');
const withLogin = (login) => [`https://${login}`, 'mirror.acme.io/simple'].join('@');

function stored(value, name = 'ACME') {
  const setup = withSecrets({ env: {}, credentials: {}, secrets: [] }, { [name]: value });
  return { ...setup, hide: createRedactor(setup.secrets).redactQuickly };
}

test.each([
  'NPM_TOKEN',
  'npm_config_//npm.acme.io:8443/a/:_authToken',
  'npm_config_@acme:registry',
  'GOPROXY',
])('%s can name a secret', (name) => expect(() => checkSecretName(name)).not.toThrow());

test.each(
  'PATH Path HOME LD_PRELOAD NODE_OPTIONS https_proxy NO_PROXY npm_config_https-proxy npm_config_noproxy LATHE_NPM_CONFIG'.split(
    ' ',
  ),
)('%s is the sandbox’s own', (name) => expect(() => checkSecretName(name)).toThrow('cannot be a secret'));

test.each([TOKEN, '', '1A', 'A B', 'npm_config_a b', '$(id)', 'A\n', '__proto__', 'A'.repeat(201)])(
  '%j is no name, and is not repeated',
  (name) => expect(() => checkSecretName(name)).toThrow(/^A secret's name is that of a variable/),
);

test.each([`${TOKEN}\n`, `${TOKEN}\r\n`, `\uFEFF${TOKEN}\r\n\r\n`, ` ${TOKEN} `])('%j is the token', (text) =>
  expect(secretValueOf('A', text)).toBe(TOKEN),
);

test('a value keeps its inner lines and spaces', () => {
  expect(secretValueOf('A', `machine a\r\n\tpassword ${TOKEN}\r\n`)).toBe(`machine a\n\tpassword ${TOKEN}`);
});

test.each([
  ['\n', 'is empty'],
  ['k7Qp2', 'cannot be told from other text'],
  ['development', 'cannot be told from other text'],
  ['1234567890', 'cannot be told from other text'],
  [withLogin('ci:k7Q'), 'has a password that cannot be told'],
  [Buffer.from(TOKEN, 'utf16le').toString(), 'not in UTF-8'],
  [`"${TOKEN}"`, 'is in quotes'],
  ['$NPM_TOKEN', 'no shell has expanded'],
  [TOKEN.repeat(1000), 'more than 16 KiB'],
])('value %# is refused', (text, message) => expect(() => secretValueOf('A', text)).toThrow(message));

test.each(['your-token-goes-here', '/etc/ssl/client.key', 'https://npm.acme.io/private/', 'a pass phrase'])(
  '%s is a secret if it is stored as one',
  (value) => {
    const { env, credentials, hide } = stored(value);
    expect([env, credentials, hide(`<${value}>`)]).toEqual([{}, { ACME: value }, '<[redacted]>']);
  },
);

test('a secret is found as tools encode it', () => {
  const value = `~ p@ss!?>>/"${TOKEN.repeat(4)}`;
  const { hide } = stored(value);
  for (const copy of [
    encodeURIComponent(value),
    encodeURIComponent(value).replace('!', '%21'),
    new URLSearchParams({ a: value }).toString(),
    JSON.stringify(value),
    ...['', 'a:', 'abc:'].flatMap((user) => [
      base64(user + value),
      Buffer.from(user + value).toString('base64url'),
    ]),
    base64(`${value}\n`).replace(/.{76}/g, '$&\n'),
  ])
    expect(hide(copy)).toMatch(/^.{0,8}\[redacted\].{0,6}(\[redacted\]")?$/);
});

test.each([
  [withLogin(`ci:${TOKEN}`)],
  [`ci:${TOKEN}`],
  [`Bearer ${TOKEN}`],
  [base64(`ci:${TOKEN}`), 'npm_config_//npm.acme.io/:_auth'],
  [`always-auth=true\n//npm.acme.io/:_authToken=${TOKEN}`],
  [`machine mirror.acme.io\nlogin ci\npassword ${TOKEN}`],
  [`<!-- For password authentication -->\n<server><password>${TOKEN}</password></server>`],
  [JSON.stringify({ token_uri: 'https://mirror.acme.io/token', domain: 'mirror.acme.io', password: TOKEN })],
])('the token in %j is found alone, and ordinary text stays', (value, name = undefined) => {
  const ordinary = 'always-auth=true authentication <server> https://mirror.acme.io/token';
  expect(stored(value, name).hide(`${TOKEN} ${ordinary}`)).toBe(`[redacted] ${ordinary}`);
});

test('each line of a key is found, but not the two that every key has', () => {
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).trim();
  const [first, body, last] = key.split('\n');
  expect([first, `+${body}`, last].map(stored(key).hide)).toEqual([first, '+[redacted]', last]);
});

test('of a URL with a login, all get the rest, unless that has a token too', () => {
  expect(stored(withLogin(`ci:${TOKEN}`)).env).toEqual({ ACME: 'https://mirror.acme.io/simple' });
  expect(stored(`${withLogin(`ci:${TOKEN}`)}/Zq3kLm8Np2Rt5Vx7`).env).toEqual({});
});

test('the local commands take the variables that LATHE_SETUP_SECRETS names', () => {
  const setupOf = (LATHE_SETUP_SECRETS) =>
    parseLocalSettings(
      { LATHE_SETUP_SECRETS, ACME: `${TOKEN}\r`, SHORT: 'abc', PATH: '/usr/bin:/bin' },
      '/',
      {},
    ).setup;
  expect(setupOf(' ACME, ').named).toEqual({ ACME: TOKEN });
  expect(() => setupOf(`ACME ${TOKEN}`)).toThrow(/names of variables, and entry 2 is not set.$/);
  expect(() => setupOf('SHORT')).toThrow('cannot be told from other text');
  expect(() => setupOf('PATH')).toThrow('cannot be a secret');
});

test('a value is decrypted only with its key, in its own place, and unchanged', () => {
  const [key, other] = [keyFrom('one'), keyFrom('other')];
  const place = { repositoryId: 1, ownerId: 2, name: 'A' };
  const encrypted = encrypt(key, place, TOKEN);
  expect(decrypt([other, key], place, encrypted)).toBe(TOKEN);
  expect(encrypt(key, place, TOKEN)).not.toBe(encrypted);
  expect(decrypt([other], place, encrypted)).toBeUndefined();
  for (const elsewhere of [{ repositoryId: 3 }, { ownerId: 3 }, { name: 'a' }])
    expect(decrypt([key], { ...place, ...elsewhere }, encrypted)).toBeUndefined();
  for (const damaged of ['', encrypted.slice(0, 24), encrypted.slice(0, -4), `AAAA${encrypted.slice(4)}`])
    expect(decrypt([key], place, damaged)).toBeUndefined();
  expect(keysOf({ secretsKey: 'one', app: { privateKey: 'other' } })).toEqual([key, other]);
});
