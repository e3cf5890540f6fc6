import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER, latch } from './support/conversation.ts';
import { approvedRequest, PUSH } from './support/crash.ts';
import { expectOneOfEach } from './support/invariant.ts';

test.each([
  ['before its push', [{ method: 'GET', path: /\/info\/refs/ }]],
  ['once its push has landed', [{ ...PUSH, afterWrite: true }]],
  ['once its archive has landed', [PUSH, { ...PUSH, afterWrite: true }]],
])(
  'a worker killed %s publishes once after a restart with an empty disk, and runs no second agent',
  async (_, stops) => {
    const agentRuns = latch();
    const agentMayEnd = latch();
    const before = () => {
      agentRuns.open();
      return agentMayEnd.opened;
    };
    const scene = await approvedRequest('date +%N > x', [{ ...ANSWER, before }]);
    const { stage, request } = scene;
    await request.press('approve');
    await agentRuns.opened;
    const pauses = stops.map((stop) => stage.github.pause(stop));
    agentMayEnd.open();
    for (const pause of pauses.slice(0, -1)) await pause.reached.then(pause.release);
    await pauses.at(-1).reached;

    await stage.kill('SIGKILL');
    pauses.at(-1).release();
    await rm(join(stage.dataDir, 'workers'), { recursive: true, force: true, maxRetries: 5 });
    await stage.serve();
    await stage.idle();
    await expectOneOfEach(scene);
    expect(stage.model.requests).toHaveLength(1);
    expect((await request.archive()).files.filter((path) => path.startsWith('sessions/'))).not.toEqual([]);
  },
);
