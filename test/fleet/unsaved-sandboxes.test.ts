import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openWorkerResources } from '../../lib/features/fleet/worker/resources.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { onHost, openProvider } from '../sandbox/support.ts';

const NOTE = {
  ...{ turns: 1, starts: 0, commit: '1'.repeat(40), startTree: '2'.repeat(40) },
  files: { 'task.json': '', 'brief.md': '', 'invocation.json': '' },
};

async function machine() {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-unsaved-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const settings = { ...parseSettings({ PATH: process.env.PATH }, dir), dataDir: dir };
  const clock = { ms: 0 };
  const parts = {
    sandboxes: await openProvider('none'),
    workerRegistry: undefined,
    now: () => new Date(clock.ms),
  };
  const start = () => openWorkerResources(settings, parts, () => {});
  const resources = await start();
  const sprites = join(dir, 'workers', '0', 'sprites');
  const portOf = (runId, leg = 1) =>
    resources.unsaved.portFor({ intentId: runId, runId, leg }, join(sprites, runId));
  async function atWork(runId) {
    await mkdir(join(sprites, runId), { recursive: true });
    const port = portOf(runId);
    await port.begin(NOTE);
    return port;
  }
  return {
    resources,
    start,
    clock,
    sprites,
    portOf,
    atWork,
    kept: () => readdir(join(dir, 'workers', 'unsaved')),
  };
}

test.each([
  ['a stop', ({ resources }) => resources.close()],
  ['the start after a crash', ({ start }) => start()],
])('%s keeps only the sandboxes that are unsaved', async (_, sweep) => {
  const here = await machine();
  await here.atWork('unsaved');
  await (await here.atWork('saved')).end();
  await here.atWork('garbled');
  await writeFile(join(here.sprites, 'garbled', 'unsaved.json'), '{"owner":');

  await sweep(here);
  await expect(readdir(here.sprites)).rejects.toThrow('ENOENT');
  expect([await here.resources.unsaved.runIds(), (await here.kept()).length]).toEqual([['unsaved'], 1]);
});

test('a sandbox serves only its own run, leg and turn', async () => {
  const { atWork, portOf } = await machine();
  await (await atWork('mine')).amend({ sessionId: '../not-an-id', wasStopped: true });

  expect((await portOf('mine').find(1)).note).toEqual({ ...NOTE, wasStopped: true });
  const others = [portOf('other').find(1), portOf('mine', 2).find(1), portOf('mine').find(2)];
  expect(await Promise.all(others)).toEqual([undefined, undefined, undefined]);
});

test('a sandbox is deleted once its run has ended, or after a week', async () => {
  const { resources, atWork, clock, kept } = await machine();
  await atWork('old');
  clock.ms = 1;
  await Promise.all(['ended', 'answered', 'waiting', 'unknown'].map(atWork));
  await resources.close();

  clock.ms = 7 * 24 * 3_600_000;
  const runs = { old: { leg: 1 }, ended: { leg: 1, report: {} }, answered: { leg: 2 }, waiting: { leg: 1 } };
  await resources.unsaved.sweep(async (intentId) => runs[intentId]);
  expect([(await resources.unsaved.runIds()).sort(), (await kept()).length]).toEqual([
    ['unknown', 'waiting'],
    2,
  ]);
});

test('a sandbox is not used if it could be deleted while it is read', async () => {
  const { atWork, portOf, clock } = await machine();
  await atWork('mine');

  clock.ms = 7 * 24 * 3_600_000 - 60_000;
  expect(await portOf('mine').find(1)).toBeUndefined();
});

test("a sandbox is taken from where it is now, and not another run's from where it was", async () => {
  const { resources, atWork, portOf, sprites } = await machine();
  const folder = join(sprites, 'mine');
  await atWork('mine');
  await writeFile(join(folder, 'workspace'), 'mine');
  const left = await portOf('mine').find(1);
  await resources.unsaved.keepIfUnsaved(folder);
  await mkdir(folder);
  await writeFile(join(folder, 'workspace'), 'theirs');
  await resources.unsaved.portFor({ intentId: 'other', runId: 'other', leg: 1 }, folder).begin(NOTE);

  const taken = onHost(await left.take(), 'workspace');
  expect(await readFile(taken, 'utf8')).toBe('mine');
  expect(await readFile(join(folder, 'workspace'), 'utf8')).toBe('theirs');
});

test('the place for a sandbox is made with its note, since the disk may be full later', async () => {
  const { atWork, kept } = await machine();
  await atWork('mine');
  expect(await kept()).toEqual([]);
});

test('after a restart of the machine, a sandbox is used only if its worker had been stopped', async () => {
  const { resources, atWork, portOf, sprites } = await machine();
  await atWork('cut-off');
  await (await atWork('stopped')).amend({ wasStopped: true });
  for (const name of ['cut-off', 'stopped']) {
    const path = join(sprites, name, 'unsaved.json');
    await writeFile(path, JSON.stringify({ ...JSON.parse(await readFile(path, 'utf8')), boot: 'earlier' }));
  }
  expect([await resources.unsaved.runIds(), await portOf('cut-off').find(1)]).toEqual([
    ['stopped'],
    undefined,
  ]);
});
