import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../lib/util/find-program.ts';
import { ANSWER, latch } from '../scenarios/support/conversation.ts';
import { approvedRequest, PUSH } from '../scenarios/support/crash.ts';
import { expectOneOfEach } from '../scenarios/support/invariant.ts';
import { processesNamed } from '../scenarios/support/processes.ts';
import { PATH } from '../scenarios/support/stage.ts';

/** Stops Lathe whenever the agent reaches the model, as often as there are signals, and starts it again. */
async function interrupt(signals) {
  const arrivals = signals.map(() => latch());
  const stalls = arrivals.map(({ open }) => ({ hang: true, before: async () => open() }));
  const scene = await approvedRequest('sleep 7004 & ask_model; echo x >> x', [
    ...stalls.flatMap((stall) => [ANSWER, stall]),
    ANSWER,
    ANSWER,
  ]);
  await scene.request.press('approve');
  for (const [index, signal] of signals.entries()) {
    await arrivals[index].opened;
    expect(await scene.stage.kill(signal)).toBe(signal === 'SIGTERM' ? 0 : undefined);
    await scene.stage.serve();
  }
  await scene.stage.idle();
  expect(await processesNamed('sleep 7004')).toEqual([]);
  expect(await readdir(join(scene.stage.dataDir, 'workers', '0', 'sprites')).catch(() => [])).toEqual([]);
  return scene;
}

test('an agent that a crash interrupted starts again, on the same budget, and an orderly stop is no crash', async () => {
  const scene = await interrupt(['SIGTERM', 'SIGKILL']);
  await expectOneOfEach(scene);
  expect(await scene.pr.text('x')).toBe('x\n');
  expect((await scene.request.archive()).summary.cost.output_tokens).toBeGreaterThanOrEqual(400);
});

test('after a second crash the run is reported and archived, and no third agent starts', async () => {
  const { stage, request } = await interrupt(['SIGKILL', 'SIGKILL']);
  expect(request.body).toContain('interrupted twice');
  expect(stage.model.requests).toHaveLength(4);
  expect((await request.archive()).summary.outcome.kind).toBe('error');
});

test('a delivery is still known for a twin after a restart, and its request can still be approved', async () => {
  const scene = await approvedRequest('echo x > x', [ANSWER]);
  const { stage, request } = scene;
  const delivery = stage.github.deliveries.find(({ event }) => event === 'issue_comment');
  await stage.kill('SIGKILL');
  await stage.serve();
  for (const newGuid of [false, true])
    expect((await stage.github.redeliver(delivery, { newGuid })).status).toBe(202);
  await request.press('approve');
  await stage.idle();
  await expectOneOfEach(scene);
});

test("a Ctrl-C that also kills git, just as the agent's work is taken in, loses nothing", async () => {
  const scene = await approvedRequest('echo x > x', [ANSWER]);
  const { stage, request } = scene;
  const bin = join(stage.dir, 'bin');
  const git = `#!/bin/sh
if [ "$1" = index-pack ] && mkdir '${bin}/once' 2>/dev/null; then kill -INT $PPID $$; fi
exec '${await findProgram('git', PATH)}' "$@"\n`;
  await stage.kill('SIGTERM');
  await mkdir(bin);
  await stage.serve([], { PATH: bin + delimiter + PATH });
  // Only now, so that the sandbox has taken the real git for its own.
  await writeFile(join(bin, 'git'), git, { mode: 0o755 });
  await request.press('approve');
  expect(await stage.lathe.exitCode).toBe(0);
  await stage.serve();
  await stage.idle();
  await expectOneOfEach(scene);
  expect(stage.model.requests).toHaveLength(1);
});

test('after a crash in the middle of a push, a head that has moved gets no second commit', async () => {
  const { stage, pr, head, request } = await approvedRequest('echo x > x', [ANSWER]);
  const push = stage.github.pause({ ...PUSH, afterWrite: true });
  await request.press('approve');
  await push.reached;
  await stage.kill('SIGKILL');
  push.release();
  const theirs = await pr.repository.push({
    by: 'writer',
    branch: 'feature',
    from: head,
    force: true,
    files: { y: 'y' },
  });
  await stage.serve();
  await stage.idle();
  expect([request.title, await pr.pull.headSha()]).toEqual(['The push could not be confirmed', theirs]);
  expect(await (await pr.checkout())(`${request.applyCommand}; cat x`)).toBe('x');
});
