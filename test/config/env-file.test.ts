import { generateKeyPairSync } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { loadSettings, savedSettingsPath } from '../../app/cli/environment.ts';

const newKey = () => generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;
const pemOf = (key, type = 'pkcs8') => key.export({ type, format: 'pem' });
const key = newKey();
const fromGitHub = pemOf(key, 'pkcs1');
const FILE = `LATHE_MAX_BUDGET_USD=2.5\nAPP_ID=12\nPRIVATE_KEY="${fromGitHub}"\nWEBHOOK_SECRET=secret\n`;
const MEANING = {
  ceilings: { budgetUsd: 2.5 },
  app: { id: 12, privateKey: pemOf(key), webhookSecret: 'secret' },
};

const startedIn = process.cwd();
let folder = '';
const load = (environment = {}) => loadSettings({ LATHE_DATA_DIR: folder, ...environment });

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'lathe-env-'));
  process.chdir(folder);
});
afterEach(async () => {
  process.chdir(startedIn);
  await rm(folder, { recursive: true });
});

describe('.env means the same', () => {
  test.each([
    ['as it is', FILE],
    ['with a byte order mark', `\uFEFF${FILE}`],
    ['with CRLF', FILE.replaceAll('\n', '\r\n')],
    ['with no last newline', FILE.trimEnd()],
    ['with export', FILE.replace(/^(?=[A-Z]+_)/gm, 'export ')],
    ['with tabs and spaces', FILE.replace(/^([A-Z]+_\w+)=/gm, '\t$1 = ')],
    ['with lines of spaces', FILE.replace(/^(?=[A-Z]+_)/gm, '  \n')],
    ['with a heading that is no comment', `Settings for Lathe\n${FILE}`],
    ['with comments', `# it's ours\n${FILE.replace('=12', '=12 # the App')}# APP_ID=13`],
    ['with quotes', FILE.replace('=12', '="12"').replace('=secret', "='secret'")],
    ['with empty values', `PORT=\nREDIS_URL=""\n${FILE}`],
    ['with the key in single quotes', FILE.replaceAll('"', "'")],
    ['with the key on one line', FILE.replace(`"${fromGitHub}"`, fromGitHub.replaceAll('\n', '\\n'))],
    ['with the key in base64', FILE.replace(fromGitHub, btoa(fromGitHub))],
  ])('%s', async (_, text) => {
    await writeFile('.env', text);
    expect(await load()).toMatchObject(MEANING);
  });
});

describe('the cause is named', () => {
  test.each([
    ['UTF-16', Buffer.from(`\uFEFF${FILE}`, 'utf16le'), /\.env: it is in UTF-16.*Save it as UTF-8/],
    ['UTF-16 with no mark', Buffer.from(FILE, 'utf16le'), /\.env: it is in UTF-16/],
    ['Latin-1', Buffer.from(FILE.replace('secret', 'sécret'), 'latin1'), /not UTF-8/],
    ['a key over many lines without quotes', FILE.replaceAll('"', ''), /^PRIVATE_KEY must be/],
    [
      'a key in place of its path',
      FILE.replace('PRIVATE_KEY', 'PRIVATE_KEY_PATH'),
      /^PRIVATE_KEY_PATH holds a key[^-]*$/,
    ],
    ['a key file that is not there', 'PRIVATE_KEY_PATH=gone.pem', /PRIVATE_KEY_PATH.*gone\.pem/],
  ])('%s', async (_, contents, message) => {
    await writeFile('.env', contents);
    await expect(load()).rejects.toMatchObject({
      name: 'UserError',
      message: expect.stringMatching(message),
    });
  });
});

test('the environment wins over .env, and .env over the saved settings, unless a value is empty', async () => {
  await writeFile(savedSettingsPath(folder), 'PORT=1\nHOST=saved\nLATHE_CONCURRENCY=5');
  await writeFile('.env', 'PORT=2\nHOST=dotenv\nLATHE_CONCURRENCY=');
  expect(await load({ PORT: '3', HOST: '' })).toMatchObject({ port: 3, host: 'dotenv', concurrency: 5 });
});

test('.env can say where the saved settings are', async () => {
  await writeFile('.env', `LATHE_DATA_DIR=${folder}`);
  await writeFile(savedSettingsPath(folder), FILE);
  expect(await loadSettings({})).toMatchObject(MEANING);
});

test('a key file named in the environment wins over a key in .env', async () => {
  const other = pemOf(newKey());
  await writeFile('.env', FILE);
  await writeFile('app.pem', other.replaceAll('\n', '\r\n'));
  expect((await load({ PRIVATE_KEY_PATH: 'app.pem' })).app.privateKey).toBe(other);
});
