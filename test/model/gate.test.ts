import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sharedStage } from '../scenarios/support/stage.ts';
import { Play } from './play.ts';

// A seed whose first few orders bring every rule into play.
const SEED = Number(process.env.MODEL_SEED ?? 78);
const ORDERS = Number(process.env.MODEL_ORDERS ?? 8);

const stage = sharedStage();

const often = (usual, ...others) =>
  fc.oneof(
    { weight: 3 * others.length, arbitrary: fc.constant(usual) },
    ...others.map((each) => fc.constant(each)),
  );
// Mostly Ann asks and Bob decides, so that either can lose access apart from the other.
const asker = often('ann', 'bob');
const by = often('bob', 'ann');
const nth = often(0, 1, 2);
const isLate = often(false, true);
const move = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});

const request = move(8, 'request', { by: asker, yes: often(false, true), isLate });
const moves = fc.oneof(
  request,
  move(5, 'click', { by, button: often('approve', 'reject', 'cancel'), nth, isLate }),
  move(7, 'review', { by, state: often('approved', 'changes_requested'), isLate }),
  move(4, 'deliver', { nth: fc.nat(6), newGuid: fc.boolean() }),
  move(1, 'push', { isLate: fc.boolean() }),
  move(4, 'dismiss', { nth }),
  move(3, 'changeRole', { by }),
  move(3, 'cancel', { by, nth, isLate }),
  move(3, 'finish'),
);

test('in any order of events, an agent starts once, and a commit is pushed once, only under a live approval of that input', {
  timeout: ORDERS * 60_000,
}, async () => {
  const met = new Set();
  const property = fc.asyncProperty(
    request.arbitrary,
    fc.array(moves, { minLength: 14, maxLength: 18 }),
    async (first, rest) => {
      const pr = await stage.pullRequest();
      const play = new Play(stage, pr, met);
      for (const login of play.promised.writers) pr.repository.setRole(login, 'write');
      try {
        for (const each of [first, ...rest]) await play.make(each);
        await play.end();
      } finally {
        await play.abandon();
      }
    },
  );
  // Shrinking would play each smaller order through a real server.
  await fc.assert(property, { seed: SEED, numRuns: ORDERS, unbiased: true, endOnFailure: true });

  expect([...met].sort(), 'the rules that these orders met; more orders meet more').toEqual([
    'a cancel during a run',
    'a push',
    'a push after the request',
    'a requester who lost access',
    'a review of something else',
    'a stranger',
    'a withdrawn review',
    'an approver who lost access',
  ]);
});
