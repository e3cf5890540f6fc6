import { getEventListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { whileWatched } from '../../workers/runs/watch.ts';
import { collectGarbage } from '../garbage.ts';

test("runs that overlap leave no listener on the worker's signal", async () => {
  const stopping = new AbortController().signal;
  const context = { stopping, store: { intents: { get: async () => ({ state: 'running' }) } } };
  const work = () => setImmediate().then(() => collectGarbage());

  await Promise.all([1, 2, 3].map(() => whileWatched(context, { intentId: 'int_1' }, work)));

  expect(getEventListeners(stopping, 'abort')).toEqual([]);
});
