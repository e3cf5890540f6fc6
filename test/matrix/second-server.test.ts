import { join } from 'node:path';
import { expect, test } from 'vitest';
import { webhookUrlOf } from '../../app/cli/demo/lathe-process.ts';
import { ownStage } from '../scenarios/support/stage.ts';

test('a second server is refused the same data folder or port, and doctor finds the first one well', async () => {
  const stage = await ownStage({}, { spawn: true });
  const port = new URL(await webhookUrlOf(await stage.serve())).port;
  const [sameFolder, samePort] = [
    stage.launch(['serve']),
    stage.launch(['serve'], { PORT: port, LATHE_DATA_DIR: join(stage.dir, 'other') }),
  ];
  expect([await sameFolder.exitCode, await samePort.exitCode]).toEqual([1, 1]);
  expect(sameFolder.output()).toContain('Another Lathe is already using');
  expect(samePort.output()).toContain('Set HOST or PORT');
  expect(await (await stage.pullRequest()).say('writer', '/lathe help')).toContain('/lathe process');

  const doctor = stage.launch(['doctor']);
  expect([await doctor.exitCode, doctor.output()]).toEqual([0, expect.stringContaining('No check failed.')]);
});
