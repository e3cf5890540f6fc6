import { existsSync } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { open } from '../setup/support.ts';
import { MODEL_KEY, ownStage } from './support/stage.ts';

test('with no App, serve offers a one-time setup link, and then works without a restart', async () => {
  const stage = await ownStage(
    { HOST: '127.0.0.1', PORT: '0', GHE_PROTOCOL: 'http' },
    { app: false, spawn: true },
  );
  Object.assign(stage.env, {
    GHE_HOST: stage.github.host,
    LATHE_ANTHROPIC_BASE_URL: stage.model.anthropicUrl,
  });
  stage.lathe = stage.launch(['serve']);
  const [link, origin, token] = await stage.lathe.printed(/(http:\S+)\/setup\?token=(\S+)(?=\n)/);
  expect((await fetch(`${origin}/health`)).status).toBe(200);
  expect((await fetch(`${origin}/api/github/webhooks`, { method: 'POST' })).status).toBe(503);

  const answers = {
    token,
    ownerKind: 'organisation',
    owner: 'acme',
    publicUrl: origin,
    anthropicKey: MODEL_KEY,
  };
  const review = await open(`${origin}/setup`, { method: 'POST', body: new URLSearchParams(answers) });
  const done = await open(review.action, {
    method: 'POST',
    body: new URLSearchParams({ manifest: review.valueOf('manifest') }),
  });
  expect(done.markup).toContain('/installations/new');
  expect((await stat(join(stage.dataDir, 'settings.env'))).mode & 0o777).toBe(0o600);
  expect((await fetch(link)).ok).toBe(false);
  expect((await (await stage.pullRequest()).run('echo x > x')).title).toBe('Pushed, not verified');

  expect(await stage.kill('SIGINT')).toBe(0);
  expect(stage.lathe.output()).not.toContain('Warning');
  await stage.serve();
  expect(await (await stage.pullRequest()).say('writer', '/lathe help')).toContain('/lathe process');
});

test.each([
  [['serve'], { WEBHOOK_SECRET: '' }, 'set WEBHOOK_SECRET'],
  [['serve'], { PRIVATE_KEY: 'not a key' }, 'PRIVATE_KEY must be'],
  [['serve'], { LATHE_SANDBOX: 'off' }, 'LATHE_SANDBOX must be one of bwrap, none'],
  [['serve'], { REDIS_URL: 'redis://:hunter22-made-up@127.0.0.1:1' }, 'Cannot use Redis at 127.0.0.1:1'],
  [['serve', '--no-worker'], {}, 'needs REDIS_URL'],
  [['serve'], { LATHE_MAX_BUDGET: '1' }, 'Did you mean LATHE_MAX_BUDGET_USD?'],
  [['serve'], { LATHE_OPENAI_API_KEY: '“made-up”' }, 'must be the key alone'],
  [['worker'], {}, 'needs REDIS_URL'],
])('lathe %j with %j says what is wrong in one line, and changes nothing', async (args, settings, words) => {
  const stage = await ownStage({}, { spawn: true });
  const lathe = stage.launch(args, settings);
  expect(await lathe.exitCode).toBe(1);
  expect(lathe.output()).toMatch(/^lathe: .*\n$/);
  expect(lathe.output()).toContain(words);
  expect(lathe.output()).not.toContain('hunter22');
  expect(existsSync(stage.dataDir)).toBe(false);
});

test('a line of .env that would be skipped is named', async () => {
  const stage = await ownStage({}, { spawn: true });
  await writeFile(join(stage.dir, '.env'), 'LATHE_MAX_BUDGET_USD 1\n');
  const lathe = stage.launch(['serve']);
  expect([await lathe.exitCode, lathe.output()]).toEqual([
    1,
    expect.stringContaining('LATHE_MAX_BUDGET_USD=value'),
  ]);
});
