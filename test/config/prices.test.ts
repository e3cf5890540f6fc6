import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../../app/cli/environment.ts';

async function load(content?: string | Buffer) {
  const folder = await mkdtemp(join(tmpdir(), 'lathe-prices-'));
  const startedIn = process.cwd();
  process.chdir(folder);
  onTestFinished(async () => {
    process.chdir(startedIn);
    await rm(folder, { recursive: true });
  });
  if (content !== undefined) await writeFile('my prices.yml', content);
  return (await loadSettings({ LATHE_DATA_DIR: folder, LATHE_PRICES_PATH: 'my prices.yml' })).agent.prices;
}

const YAML = '# 価格\nqwen3:8b:\n  input: 0.5\n  output: 2\n';

test.each([
  ['as YAML', YAML],
  ['with a byte order mark and CRLF', `\uFEFF${YAML.replaceAll('\n', '  \r\n')}`],
  ['as JSON with tabs', JSON.stringify({ 'qwen3:8b': { input: 0.5, output: 2 } }, null, '\t')],
  ['with a trailing comma, quotes and dollar signs', '{"qwen3:8b": {"input": "$0.50", "output": "2",},}'],
])('a price file means the same %s', async (_, content) => {
  expect(await load(content)).toEqual({ 'qwen3:8b': { input: 0.5, cacheRead: 0.5, output: 2 } });
});

test('a file of comments changes no price', async () => {
  expect(await load('# none yet\n')).toEqual({});
});

test.each([
  [undefined, /my prices\.yml, the file in LATHE_PRICES_PATH:\nENOENT/],
  [Buffer.from(`\uFEFF${YAML}`, 'utf16le'), 'Save it as UTF-8'],
  ['m: { input: 1 }', 'm: output must be dollars per million tokens'],
  ['m: { input: 3e-6, output: 1 }', 'm: input must be dollars per million tokens'],
  ['m: { input: -1, output: 1 }', 'm: input must be'],
  ['m: { input: .inf, output: 1 }', 'm: input must be'],
  ['m:\n  input: 1,50\n  output: 1', 'm: input must be'],
  ['m:\n  input:\n  output: 1', 'm: input must be'],
  ['m: { input: 1, output: 1, cached: 1 }', 'm has cached, but takes only input, output, cache_read'],
  ['m: 3', 'm must be a mapping'],
  ['- m', 'It must map the names of models'],
  [YAML + YAML, /unique at line 6, column 1\.$/],
])('a bad price file stops Lathe, and says why: %#', async (content, message) => {
  await expect(load(content)).rejects.toThrow(message);
});
