import { expect, test } from 'vitest';
import { chooseCold, chooseHome, chooseWarm, chooseWorker } from '../../lib/features/fleet/placement.ts';
import {
  asReconciled,
  MAX_KEPT_SPRITES,
  newSprite,
  orphaned,
  wasAskedFor,
} from '../../lib/features/fleet/sprite-state.ts';
import { planOperation } from '../../lib/features/fleet/use-cases/plan.ts';
import { jitteredBackOffMs } from '../../lib/util/back-off.ts';

const now = new Date(0);
const WEB = { id: 1, name: 'acme/web' };
const OTHER = { id: 2, name: 'acme/other' };
const want = { repository: WEB, subject: '1-7' };

function worker(id, more = {}) {
  const health = { isDraining: false, isDiskShort: false, seenAt: '' };
  return { id, host: id, concurrency: 2, sandbox: 'bwrap' as const, ...health, ...more };
}
const sprite = (name, on, more = {}) => ({ ...newSprite(name, now), worker: on, ...more });
const warm = (name, on, repository = WEB, subject = undefined) =>
  sprite(name, on, { holding: { status: 'warm', repository, subject } });
const busy = (name, on, activity = 'task') =>
  sprite(name, on, { holding: { status: 'running', activity, repository: WEB } });
const census = (sprites, workers = [worker('a'), worker('b')]) => ({ workers, sprites });

test.each([
  ['stays where it is when nothing speaks for another', [], 'a'],
  ['goes to the least loaded', [busy('x', 'a')], 'b'],
  ['goes to a warm Sprite, even on a busier worker', [busy('x', 'b'), warm('y', 'b')], 'b'],
  ["ignores another repository's Sprite", [warm('y', 'b', OTHER)], 'a'],
  ['prefers the Sprite with its own checkout', [warm('x', 'a'), warm('y', 'b', WEB, '1-7')], 'b'],
  [
    'spares woken Sprites where another worker has an empty slot',
    [warm('x', 'a', OTHER), warm('y', 'a', OTHER)],
    'b',
  ],
  ['does not wait behind a command', [busy('x', 'b', 'exec')], 'a'],
  ['ignores the Sprite of a dead worker', [warm('x', 'gone')], 'a'],
  ['finds no place in a full fleet', ['a', 'a', 'b', 'b'].map((on) => busy('x', on)), undefined],
])('a task that worker a has %s', (_, sprites, chosen) => {
  expect(chooseWorker(want, census(sprites), 'a')).toBe(chosen);
});

test("a run goes to the machine that has its agent's unsaved work, before a warm Sprite", () => {
  const workers = [worker('a', { unsavedRuns: ['run_other'] }), worker('b', { unsavedRuns: ['run_1'] })];
  const chosenFor = (runId) => chooseWorker({ ...want, runId }, census([warm('x', 'a')], workers), 'a');
  expect(['run_1', 'run_2', undefined].map(chosenFor)).toEqual(['b', 'a', 'a']);
});

test('a draining worker gets no task, whatever it has warm', () => {
  const workers = [worker('a'), worker('b', { isDraining: true })];
  expect(chooseWorker(want, census([warm('x', 'b')], workers), 'a')).toBe('a');
});

test.each([
  ['has room', {}, 'b'],
  ['is short too', { isDiskShort: true }, 'a'],
  ['drains', { isDraining: true }, 'a'],
])('when a worker with a warm Sprite is short of disk, and the other %s', (_, other, chosen) => {
  const workers = [worker('a', { isDiskShort: true }), worker('b', other)];
  expect(chooseWorker(want, census([warm('x', 'a')], workers), 'a')).toBe(chosen);
});

test('the Sprite that a task names comes before a warm one, unless it is busy', () => {
  const named = { ...want, sprite: { name: 'mine' } };
  const usual = warm('x', 'a');
  expect(chooseWorker(named, census([usual, warm('mine', 'b', OTHER)]), 'a')).toBe('b');
  expect(chooseWarm(named, [usual, busy('mine', 'a')], 'a')).toBe(usual);
  const sprites = [usual, sprite('auto', 'a'), sprite('mine', 'b', { isKept: true })];
  expect([chooseWarm(named, sprites, 'a'), chooseCold(named, sprites, 'a').name]).toEqual([
    undefined,
    'mine',
  ]);
});

test("a task goes beside a reserved Sprite of its repository, which takes none of its worker's slots", () => {
  const reserved = ['x', 'y'].map((name) =>
    sprite(name, 'b', { holding: { status: 'warm', repository: WEB, isReserved: true } }),
  );
  expect(chooseWorker(want, census(reserved), 'a')).toBe('b');
  expect(chooseWarm({ ...want, sprite: { name: 'x' } }, reserved, 'b')).toBeUndefined();
  expect(chooseHome(sprite('mine', 'b'), census(reserved))).toBe('b');
});

test('a stored request that has only a name means no Sprite that was made after it', () => {
  const asked = { log: [{ timestamp: new Date(1000).toISOString() }] };
  const meant = [0, 2000].map((ms) => wasAskedFor(newSprite('x', new Date(ms)), { sprite: 'x' }, asked));
  expect(meant).toEqual([true, false]);
});

test("an operator's cold Sprite serves only its own repository", () => {
  const kept = (tags) => [sprite('mine', 'a', { isKept: true, tags })];
  const chosen = [{}, { repo: 'acme/other' }, { repo: 'Acme/Web' }].map(
    (tags) => chooseCold(want, kept(tags), 'a')?.name,
  );
  expect(chosen).toEqual([undefined, undefined, 'mine']);
});

test('a cold Sprite wakes at home, unless that would cool another and there is room elsewhere', () => {
  const cold = sprite('mine', 'b');
  expect(chooseHome(cold, census([busy('x', 'b')]))).toBe('b');
  expect(chooseHome(cold, census([warm('x', 'b'), warm('y', 'b')]))).toBe('a');
});

test('an operation follows earlier ones to their worker, though the Sprite still looks cold', () => {
  const facts = { sprite: sprite('mine', 'a'), census: census([]), now };
  const sleep = { name: 'sleep', sprite: 'mine' } as const;
  expect(planOperation(sleep, facts)).toMatchObject({ output: { status: 'cold' } });
  expect(planOperation(sleep, { ...facts, busyWorker: 'b' })).toMatchObject({ worker: 'b' });
});

test('a command wakes its Sprite on a worker that has a sandbox', () => {
  const facts = {
    sprite: sprite('mine', 'a'),
    census: census([], [worker('a', { sandbox: 'none' }), worker('b')]),
    now,
  };
  expect(planOperation({ name: 'exec', sprite: 'mine', sessionId: '', command: '' }, facts)).toMatchObject({
    worker: 'b',
  });
});

test('operators can have only so many Sprites, and can still tag those', () => {
  const sprites = Array.from({ length: MAX_KEPT_SPRITES }, (_, n) => sprite(`s${n}`, 'a', { isKept: true }));
  const plan = (name, existing) =>
    planOperation({ name, sprite: 'x', tags: {} }, { sprite: existing, census: census(sprites), now });
  expect([plan('create', undefined), plan('tag', sprite('x', 'a')), plan('tag', sprites[0])]).toMatchObject([
    { code: 'INVALID_STATE' },
    { code: 'INVALID_STATE' },
    { output: { tags: {} } },
  ]);
});

test("a worker's death counts only against a Sprite that held something", () => {
  const counts = [warm('x', 'a'), sprite('x', 'a')].map(
    (each) => orphaned({ ...each, isKept: true }, 'died').failureCount,
  );
  expect(counts).toEqual([1, 0]);
});

test('with no worker left to reconcile them, Sprites are not shown as warm', () => {
  const sprites = [warm('auto', 'a'), { ...warm('mine', 'a'), isKept: true }];
  expect(asReconciled(census(sprites, []))).toMatchObject([{ name: 'mine', holding: { status: 'cold' } }]);
});

test('back-off doubles from a second to a minute, give or take a quarter', () => {
  expect([0, 1, 2, 3, 7, 5000].map((failures) => jitteredBackOffMs(failures, 0.5))).toEqual([
    0, 1000, 2000, 4000, 60_000, 60_000,
  ]);
  expect([jitteredBackOffMs(3, 0), jitteredBackOffMs(3, 1)]).toEqual([3000, 5000]);
});
