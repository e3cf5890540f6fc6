import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { connectAndSayNothing } from './support/api.ts';
import { processesIn } from './support/processes.ts';
import { attach } from './support/sessions.ts';
import { ownStage } from './support/stage.ts';

const expectNoProcessLeft = ({ dir }) => expect.poll(() => processesIn(dir)).toEqual([]);

test('clients that have gone silent do not hold up a stop', async () => {
  const stage = await ownStage();
  await stage.serve();
  const { api } = stage;
  await connectAndSayNothing(api.origin);
  await api.post('/api/sprites', { name: 'asleep' });
  const terminal = await attach(api, (await api.post('/api/sprites/asleep/exec', { command: 'cat' })).data);
  terminal.fallSilent();

  expect(await stage.kill('SIGTERM')).toBe(0);
  expect(stage.lathe.output()).not.toContain('While stopping');
  await expectNoProcessLeft(stage);
});

test('a start that hangs is given up after Ctrl-C, and its Redis is stopped', async () => {
  const silent = createServer((client) => client.on('error', () => {})).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const stage = await ownStage({ WEBHOOK_PROXY_URL: `http://127.0.0.1:${silent.address().port}/channel` });
  const lathe = stage.launch(['serve']);
  await once(silent, 'connection');

  expect(await stage.kill('SIGINT', lathe)).toBe(0);
  expect(lathe.output()).toContain('While stopping: the start took over 20 s, and was given up');
  await expectNoProcessLeft(stage);
});

test.each(['token create lost --role viewer', 'audit export'])(
  '`lathe %s` says once that its output cannot be written, fails, and stops its Redis',
  async (command) => {
    const stage = await ownStage();
    await stage.launch(['token', 'create', 'audited', '--role', 'viewer']).exitCode;
    const onFullDisk = ['sh', '-c', '"$@" > /dev/full', 'sh'];
    const lathe = stage.launch(command.split(' '), {}, onFullDisk);

    expect(await lathe.exitCode).toBe(1);
    expect(lathe.output().match(/^lathe: .*/gm)).toEqual([
      expect.stringContaining('Cannot write the output: ENOSPC'),
    ]);
    await expectNoProcessLeft(stage);
  },
);
