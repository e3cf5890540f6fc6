import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { newTokenSecret } from '../../lib/util/redact/token-secret.ts';

const { find, redact } = createRedactor([]);
const RANDOM = 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St';
const urlWith = (password, scheme = 'postgres') =>
  [`${scheme}://shop:${password}`, 'db.shop.svc.cluster.local/shop'].join('@');

test.each([
  ...['<token>', '<db-password>', '[PASSWORD]', '%3Ctoken%3E', '&lt;token&gt;', '[redacted]'],
  ...['$VAR', '$db_pass', `\${VAR}`, '$(cat)', '{{ x }}', '{{.Values.db}}', '{}', '#{pass}', '<%=pass%>'],
  ...['%s', '%(password)s', '%[2]s', '%db_pass%', '__PASSWORD__', '"+pass+"', 'SHOP_DB_PASSWORD'],
  ...['xxxx', 'XXXX-XXXX', '****', '••••••', '.....', 'ab******yz'],
  ...['your-password', 'YourPasswordHere', 'your_shop_login', 'changeme', 'CHANGE_ME', 'changeme123'],
  ...['mysecretpassword', 'replace-with-real-value', 'REDACTED', 'token'],
])('%s is a placeholder for a password', async (password) => {
  const text = ['postgres', 'mysql', 'mongodb+srv', 'https']
    .map((scheme) => urlWith(password, scheme))
    .join('\n');
  expect(await find(text, 'README.md')).toEqual([]);
  expect(await find(`//npm.acme.io/:_authToken=${password}\n`, '.npmrc')).toEqual([]);
  expect(await redact(text)).toBe(text);
});

test.each([
  `ghp_${'x'.repeat(36)}`,
  `ghs_${'X'.repeat(40)}`,
  `ghp_${'YOUR_TOKEN_HERE_'.padEnd(36, '0')}`,
  `github_pat_11AB${'x'.repeat(78)}`,
  ['gho', '16C7e42F292c6912E7710c838347Ae178B4a'].join('_'),
  `npm_${'0'.repeat(36)}`,
  `sk-ant-api03-${'x'.repeat(93)}AA`,
  'xoxb-your-bot-token',
  'xoxb-1234567890-1234567890-xxxxxxxxxxxx',
  `https://hooks.slack.com/services/T00000000/B00000000/${'X'.repeat(24)}`,
  ['aws_secret_access_key', 'je7MtGbClwBF/2Zp9Utk/h3yCo8nvbEXAMPLEKEY'].join(' = '),
  `-----BEGIN PRIVATE KEY-----\n${`${'X'.repeat(64)}\n`.repeat(5)}-----END PRIVATE KEY-----`,
  '-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7...',
  '_authToken=\nalways-auth=true',
  `_authToken="\${NPM_TOKEN}"\r\n`,
])('%s is a placeholder for a key', async (text) => {
  expect(await find(text, '.npmrc')).toEqual([]);
});

test.each([
  ...['hunter2', 'correct-horse-battery', 'Tr0ub4dor&3', 'S3cretPassw0rd', 'p%40ss9Xk2', '%s9fK2mQ7'],
  ...['k<9f>2mQ7z', 'your-9fK2mQ7zLp', 'xxx9fK2mQ7z', '$9fK2mQ7z'],
])('%s is a real password', async (password) => {
  expect(await find(urlWith(password), 'README.md')).toHaveLength(1);
});

test("a service account's file is a secret only with a real key in it", async () => {
  const fileWith = (key) => JSON.stringify({ private_key_id: 'id', private_key: key });
  const real = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  expect(await find(fileWith(real), 'account.json')).toHaveLength(1);
  expect(await find(fileWith(real.replace(/\n.+/, '\nYOUR_KEY')), 'account.json')).toEqual([]);
});

test('a generated key is never taken for a placeholder', async () => {
  const letter = fc.constantFrom(...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789');
  const keys = fc.sample(fc.noBias(fc.string({ unit: letter, minLength: 36, maxLength: 36 })), {
    numRuns: 1000,
    seed: 1,
  });
  expect(await find(keys.map((key) => `ghp_${key}`).join('\n'), 'keys')).toHaveLength(keys.length);
});

test('a finding has its line and a masked form, and says whether it is one of ours', async () => {
  const lines = [
    '# Keys',
    `a: ghp_${RANDOM}`,
    `b: ${urlWith('hunter2')}?sslkey=more`,
    `c: ${urlWith('our-own-key-7')}`,
    `d: ${newTokenSecret()}`,
    `again: ghp_${RANDOM}`,
  ];
  const found = await createRedactor(['our-own-key-7']).find(lines.join('\n'), 'keys.yml');
  expect(found.map(({ line, masked, isOwn }) => [line, masked, isOwn])).toEqual([
    [2, 'ghp_****', false],
    [3, 'postgres://shop:****@db.shop.svc.cluster.local', false],
    [4, '****', true],
    [4, '****', true],
    [5, '****', true],
  ]);
});

test('a key that is known by its name is redacted to its end', async () => {
  expect(await redact(`aws_secret_access_key = ${RANDOM}Uv4W\n`)).toBe(
    'aws_secret_access_key = [redacted]\n',
  );
});
