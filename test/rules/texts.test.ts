import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { code, cut } from '../../lib/domain/messages/text/markdown.ts';
import { quoted } from '../../lib/domain/messages/text/quoted.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';

test("no run of backticks is longer than GitHub's parser counts", () => {
  const longest = (markdown) => Math.max(...markdown.match(/`+/g).map(({ length }) => length));
  const ticks = (count) => '`'.repeat(count);
  expect(longest(code(`@me ${ticks(80)}`))).toBeLessThan(80);
  expect(longest(quoted(`see ${ticks(81)} @me ${ticks(80)} x ${ticks(81)}`))).toBeLessThan(80);
  expect(longest(quoted(`~~~\n${ticks(255)}\n@me\n~~~`))).toBeLessThan(255);
});

test('a cut counts bytes, and splits no character', () => {
  expect([cut('語😀語', 6), cut('語😀語', 10)]).toEqual(['語…', '語😀語']);
});

const KEY = generateKeyPairSync('ec', { namedCurve: 'P-384' }).privateKey.export({
  type: 'pkcs8',
  format: 'pem',
});

test.each([
  ["the operator's own secret", 'plain-looking-value', 'plain-looking'],
  ['a long installation token', `ghs_12_${'a.b-'.repeat(130)}end`, 'end'],
  ['a personal token', ['ghp', 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St'].join('_'), 'Zq3k'],
  ['a private key', KEY, KEY.split('\n')[2]],
])('%s is redacted, also inside JSON and in colour', async (_, secret, part) => {
  const { redact } = createRedactor(['plain-looking-value']);
  expect(await redact(`\uFEFFbefore ${secret} after`)).toMatch(/^\uFEFFbefore \[redacted\]\s+after$/);
  const { output } = JSON.parse(await redact(JSON.stringify({ output: `before\n${secret}\n"after"` })));
  expect(output).not.toContain(part);
  expect(await redact(`\u001b[1;32m${secret}\u001b[0m`)).not.toContain(part);
  expect(output).toContain('"after"');
});

test.each([
  ['postgres://postgres:postgres@localhost:5432/test', false],
  ['mongodb://root:s3cr3t-Value@mongo:27017', false],
  ['https://deploy:s3cr3t-Value@git.example.com/a', false],
  [['postgres://app:s3cr3t-Value', '10.1.2.3:5432/live'].join('@'), true],
  [['https://deploy:s3cr3t-Value', 'example.com.corp.internal/a'].join('@'), true],
])('%s holds a secret: %s', async (url, isSecret) => {
  expect((await createRedactor([]).find(`URL=${url}\n`, '.env.example')).length > 0).toBe(isSecret);
});

test.each([512 * 1024, 544 * 1024])('a long text is read whole, across a seam at %i', async (seam) => {
  const { find } = createRedactor([]);
  const token = `ghp_${'aB3xY7'.repeat(6)}`;
  const across = (word, before) => `${'y\n'.repeat((seam - before) / 2)}${word}\n${'y\n'.repeat(50_000)}`;
  expect(new Set((await find(across(token, 20), 'log')).map(({ value }) => value))).toEqual(new Set([token]));
  expect(await find(across('postgres://app:s3cr3tw0rd@db.example.com/app', 34), 'log')).toEqual([]);
});
