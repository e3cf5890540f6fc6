import { createHmac, randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished, test } from 'vitest';
import { ownStage } from '../scenarios/support/stage.ts';
import { stalledUpload } from '../scenarios/support/uploads.ts';
import { msOf, openTable } from './measure.ts';

const report = openTable();

async function megabytes(pid, field) {
  const [, kilobytes] = new RegExp(`${field}:\\s+(\\d+)`).exec(await readFile(`/proc/${pid}/status`, 'utf8'));
  return kilobytes / 1000;
}

async function isTaken({ webhookUrl, env }, bytes) {
  const body = JSON.stringify({ zen: 'x'.repeat(bytes) });
  const headers = {
    'content-type': 'application/json',
    'x-github-event': 'ping',
    'x-github-delivery': randomUUID(),
    'x-hub-signature-256': `sha256=${createHmac('sha256', env.WEBHOOK_SECRET).update(body).digest('hex')}`,
  };
  const answer = await fetch(webhookUrl, { method: 'POST', body, headers }).catch(() => undefined);
  await answer?.text();
  return answer?.status === 202;
}

test.each([
  ['40 webhooks of 24 MB', '/api/github/webhooks', 40, 24_000_000],
  ['2,000 logins of 250 kB', '/api/login', 2000, 250_000],
])('flood of %s, each without its last byte', async (name, path, count, bytes) => {
  const stage = await ownStage({}, { spawn: true });
  const { pid } = await stage.serve();
  await sleep(5000);
  report(`${name}: memory before`, 'MB', await megabytes(pid, 'VmRSS'));

  const body = Buffer.alloc(bytes);
  const flood = Array.from({ length: count }, () => stalledUpload(new URL(path, stage.webhookUrl), body));
  onTestFinished(() => flood.map(({ abort }) => abort()));
  const lastAnswer = msOf(() =>
    Promise.race([Promise.all(flood.map(({ status }) => status)), sleep(90_000)]),
  );
  const taken = [];
  while (taken.length < 100) taken.push(await isTaken(stage, 25_000));
  await Promise.all(flood.map(({ sent }) => sent));
  await sleep(1000);
  report(`${name}: most memory`, 'MB', await megabytes(pid, 'VmHWM'), { atMost: 350 });
  report(`${name}: deliveries taken meanwhile`, 'of 100', taken.filter(Boolean).length, { atLeast: 100 });
  report(`${name}: one of 25 MB taken`, 'of 1', Number(await isTaken(stage, 25_000_000)), { atLeast: 1 });
  report(`${name}: the last one ended after`, 's', (await lastAnswer) / 1000, { atMost: 40 });
});
