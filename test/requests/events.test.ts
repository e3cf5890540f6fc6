import { expect, test } from 'vitest';
import { parseCommand } from '../../lib/domain/commands/parse.ts';
import { followsSubject, keepInStep, NO_BRANCH } from '../../lib/domain/intent/drift.ts';
import { screenComment, targetsOf } from '../../lib/requests/intake/decide-comment.ts';
import { apologise } from '../../lib/requests/intake/events.ts';
import { BY_LABEL, commandOfLabel, screenLabel } from '../../lib/requests/intake/labels.ts';
import {
  heldPatch,
  minutesFromNow,
  NOW,
  origin,
  outline,
  person,
  policyWith,
  THREAD,
  task,
} from './facts.ts';

const STRANGER = origin({ by: person('stranger', 'none') });
const TURNED_AWAY = ['denied: no write access', expect.stringContaining('@stranger, only people with write')];
const APPROVE = parseCommand('/lathe approve');
const TYPO = parseCommand('/lathe aprove');

test.each([
  ["a stranger's command", STRANGER, APPROVE, APPROVE, TURNED_AWAY],
  ["a stranger's typo", STRANGER, TYPO, TYPO, TURNED_AWAY],
  ['a typo', origin(), TYPO, TYPO, [expect.stringContaining('Did you mean `/lathe approve`?')]],
  ['a deleted comment', origin(), APPROVE, 'deleted', ['denied: the comment was deleted']],
  ['a command that was edited away', origin(), APPROVE, undefined, ['denied: the comment was edited']],
  [
    'a command that was edited',
    origin(),
    TYPO,
    APPROVE,
    ['denied: the comment was edited', expect.stringContaining('An edit starts nothing')],
  ],
])('%s is not carried out', (_, from, parsed, present, expected) => {
  const screened = screenComment(from, parsed, present);
  expect([screened.ok, outline(screened)]).toEqual([undefined, expected]);
});

test('a command goes on if only the words around it were edited', () => {
  expect(screenComment(origin(), APPROVE, parseCommand('Thanks!\n/lathe approve'))).toEqual(APPROVE);
});

test('a stranger is answered under one key, outside any inline thread', () => {
  const inline = { ...STRANGER, comment: { kind: 'inline', id: 1, inlineThread: 1 } };
  const [reply] = screenComment(inline, APPROVE, APPROVE).reports;
  expect([reply.key, reply.inlineThread]).toEqual(['no-access-stranger', undefined]);
});

const named = (id, state) => task(state, { id });
const [A, B, DONE, RUNNING] = [named('a'), named('b'), named('done', 'completed'), named('run', 'running')];
const HELD = [task('blocked'), heldPatch()];

test.each([
  ['approve', undefined, [DONE, A, RUNNING], ['a']],
  ['approve', 'b', [A, B], ['b']],
  ['approve', 'c', [A, B], 'There is no request `c` here'],
  ['approve', undefined, [A, B], 'More than one request is waiting'],
  ['approve', undefined, [], 'There is no request to approve'],
  ['approve', undefined, [DONE, RUNNING], ['run']],
  ['approve', undefined, HELD, 'approve it by name: `/lathe approve int_patch`'],
  ['reject', undefined, HELD, ['int_patch']],
  ['answer', undefined, [named('asks', 'waiting_for_input'), A], ['asks']],
  ['cancel', undefined, [A, DONE, RUNNING], ['a', 'run']],
  ['cancel', undefined, HELD, ['int_task']],
  ['retry', undefined, [DONE, named('last', 'failed')], ['last']],
])('what `/lathe %s %s` means (%#)', (name, intentId, intents, expected) => {
  const targets = targetsOf({ name, intentId }, NOW.toISOString(), intents);
  expect(typeof targets === 'string' ? targets : targets.map(({ id }) => id)).toEqual(
    typeof expected === 'string' ? expect.stringContaining(expected) : expected,
  );
});

test('a comment that was written before a request means it only by name', () => {
  expect(targetsOf({ name: 'cancel' }, minutesFromNow(-2), [A])).toContain('There is no request to cancel');
  expect(targetsOf({ name: 'cancel', intentId: 'a' }, minutesFromNow(-2), [A])).toEqual([A]);
});

test('a label is matched whatever its case and spacing', () => {
  const policy = { ...policyWith(), labels: { process: 'Do it', plan: 'think' } };
  expect([' do IT ', 'ＴＨＩＮＫ', 'bug'].map((label) => commandOfLabel(label, policy))).toEqual([
    'process',
    'plan',
    undefined,
  ]);
});

const labelled = (state, facts) => task(state, { reason: BY_LABEL, ...facts });
const EDITED = { input: { subjectDigest: 'older' } };
const ALREADY = [expect.stringContaining('The label has already asked')];

function label({ from = origin({ seen: { subjectDigest: 'digest' } }), ...facts }) {
  return screenLabel(from, { command: 'process', isStillThere: true, intents: [], ...facts });
}

test.each([
  ['a stranger set it', { from: STRANGER }, TURNED_AWAY],
  ['it was removed', { isStillThere: false }, ['denied: the label was removed']],
  ['its request still waits', { intents: [labelled()] }, ALREADY],
  ['its request runs, though the text was edited', { intents: [labelled('running', EDITED)] }, ALREADY],
])('a label asks for nothing if %s', (_, facts, expected) => expect(outline(label(facts))).toEqual(expected));

test.each([
  ['a request that has ended', labelled('completed'), []],
  ['a request by comment', task(), []],
  ['the other label', labelled('awaiting_approval', { command: 'plan', target: { isFork: true } }), []],
  ['a request that waits with an older text, which it replaces', labelled(undefined, EDITED), ['canceled']],
])('a label asks anew after %s', (_, earlier, states) => {
  expect(label({ intents: [earlier] }).replaced.map(({ after }) => after.state)).toEqual(states);
});

const EVAL = { command: 'eval', eval: {} };

test.each([
  ['nothing', {}, {}, ['head'], ['awaiting_approval', 'head']],
  ["Lathe's own push", {}, {}, ['own', 'head'], ['awaiting_approval', 'own']],
  ["another's push", {}, {}, ['foreign'], ['canceled', 'head']],
  ["Lathe's own push, for an eval", EVAL, {}, ['own', 'head'], ['canceled', 'head']],
  ['a close', {}, { isOpen: false }, ['head'], ['canceled', 'head']],
  ['a close, for learning', { command: 'learn' }, { isOpen: false }, ['foreign'], ['approved', 'head']],
  ['a deleted branch', {}, {}, [NO_BRANCH], ['canceled', 'head']],
  ['a branch that is yet to be made', { isNewBranch: true }, {}, [NO_BRANCH], ['awaiting_approval', 'head']],
])('a request is kept in step with %s', (_, facts, change, ancestry, expected) => {
  const subject = { isOpen: true, baseBranch: 'main', tip: ancestry[0], ...change };
  const { state, payload } = keepInStep(task(undefined, facts), subject, ancestry, NOW);
  expect([state, payload.headSha]).toEqual(expected);
});

test.each([
  ['that waits', task('waiting_for_input'), [true, true]],
  ['that runs', task('running'), [false, true]],
  ['that runs trials', task('running', EVAL), [true, true]],
  ['that is being pushed', task('running', { run: { isPublishing: true } }), [false, false]],
  ['whose patch is held', task('blocked'), [false, false]],
])('whether a push, and a close, concern a task %s', (_, intent, expected) => {
  expect([true, false].map((isOpen) => followsSubject(intent, { isOpen }))).toEqual(expected);
});

test('a merge is counted even if its pull request could never be read', async () => {
  const event = { kind: 'subject-changed', thread: THREAD, hasNewCode: false, fate: 'merged' };
  expect(await apologise({}, event, 'Not Found')).toEqual({ fate: { pull: THREAD, is: 'merged' } });
});
