import { expect, test } from 'vitest';
import { CONTROL_COMMANDS } from '../../lib/domain/commands/control.ts';
import { apiObjectionTo, choicesFor } from '../../lib/domain/intent/choices.ts';
import { propose } from '../../lib/domain/intent/lifecycle.ts';
import { answerCaller } from '../../lib/requests/approval/by-token.ts';
import { decideControl, screenControl } from '../../lib/requests/approval/decide-control.ts';
import { answerOnGitHub } from '../../lib/requests/intake/answers.ts';
import { heldPatch, minutesFromNow, NOW, origin, outline, person, task } from './facts.ts';

const OPERATOR = { token: 'deploy', role: 'operator' };
const TWO_PERSON = { approval: { two_person: true } };
const WAITING = task();
const ASKING = task('waiting_for_input');
const BLOCKED = task('blocked', { run: { gateId: 'int_patch' } });
const PUSHING = task('running', { run: { isPublishing: true } });
const RETRIED = task('failed', { retriedAs: 'int_next' });
const DANGEROUS = heldPatch({ level: 'dangerous' });

function rule(action, intent, { wasShown = true, current = intent, ...facts } = {}) {
  const request = { ...origin(), action, intent, text: '', ...facts };
  return screenControl(request, wasShown) ?? decideControl(request, current);
}

test.each([
  ['awaiting_approval', ['approve', 'reject', 'cancel']],
  ['approved', ['steer', 'cancel']],
  ['running', ['steer', 'cancel']],
  ['waiting_for_input', ['answer', 'cancel']],
  ['blocked', ['cancel']],
  ['completed', ['retry']],
  ['failed', ['retry']],
  ['rejected', ['retry']],
  ['canceled', ['retry']],
])('a task that is %s takes %j, on GitHub and in the API', (state, actions) => {
  const intent = task(state);
  const passes = (action) => !screenControl({ ...origin(), action, intent, text: 'yes' }, true);
  expect(CONTROL_COMMANDS.filter(passes)).toEqual(actions);
  expect(choicesFor(intent, OPERATOR).toSorted()).toEqual(actions.toSorted());
});

test.each([
  ['approve', WAITING, { text: 'fine' }, 'approved', 'approved with write access: fine'],
  ['approve', DANGEROUS, { by: person('boss', 'maintain') }, 'approved', 'approved with maintain access'],
  ['reject', WAITING, { text: 'not now' }, 'rejected', 'not now'],
  ['cancel', task('running'), {}, 'canceled', ''],
  ['answer', ASKING, { text: 'yes' }, 'running', 'answered'],
])('%s is logged, and gets a thumbs-up (%#)', (action, intent, facts, to, reason) => {
  const decision = answerOnGitHub(origin(), rule(action, intent, facts));
  expect(outline(decision)).toEqual([to, '+1']);
  expect(decision.updates[0].after.log.at(-1)).toMatchObject({
    to,
    reason,
    actor: facts.by?.actor ?? 'writer',
  });
});

test('an answer starts the next segment of the same run', () => {
  const [{ after }] = rule('answer', ASKING, { text: 'yes' }).updates;
  expect(after.run).toEqual({ id: 'run_1', leg: 2, answer: 'yes', isPublishing: false });
});

test.each([
  ['approve', task('rejected'), {}, 'it is rejected', 'Cannot approve `int_task`. Its status is: Rejected.'],
  ['approve', BLOCKED, {}, 'it does not name the patch', '`/lathe approve int_patch`'],
  ['approve', WAITING, { wasShown: false }, 'it had not been shown yet', 'before Lathe had shown'],
  ['approve', DANGEROUS, {}, 'dangerous work needs a maintainer or an admin', '@writer, that approval'],
  ['approve', heldPatch({ shown: 'dashboard-only' }), {}, 'approved on the dashboard', 'does not count'],
  [
    'approve',
    task(undefined, TWO_PERSON),
    { by: person('requester', 'admin') },
    'someone other',
    '@requester',
  ],
  [
    'answer',
    task('waiting_for_input', TWO_PERSON),
    { by: person('requester') },
    'someone other',
    'only someone who could approve this request can answer for it',
  ],
  ['answer', ASKING, { writtenAt: minutesFromNow(-2) }, 'it had not been asked yet', 'present question'],
  ['answer', ASKING, { text: 'あ'.repeat(7000) }, 'too long', 'longer than 20 kB'],
  [
    'answer',
    ASKING,
    { questionId: 'question-2' },
    'the open question',
    'then comment `/lathe answer <text>`',
  ],
  ['cancel', PUSHING, {}, 'it is being pushed', 'too late to cancel'],
  ['retry', RETRIED, {}, 'retried before', 'already retried, as `int_next`'],
])('%s is refused, audited and answered (%#)', (action, intent, facts, reason, reply) => {
  expect(outline(answerOnGitHub(origin(), rule(action, intent, facts)))).toEqual([
    expect.stringMatching(`^denied: .*${reason}`),
    expect.stringContaining(reply),
  ]);
});

test.each([
  ['approve', WAITING],
  ['answer', ASKING],
])('%s of a request that no longer holds stores its end, and the API says why', (action, intent) => {
  const ruling = rule(action, intent, { current: task('canceled', { reason: 'someone pushed' }) });
  expect(outline(ruling)).toEqual(['canceled', 'denied: it no longer holds']);
  expect(answerCaller(ruling, 'INVALID_STATE').refusal).toMatchObject({
    code: 'INVALID_STATE',
    message: `Cannot ${action} \`int_task\`. Its status is: Canceled. That is because someone pushed.`,
  });
});

test.each([
  ['approve', task('running')],
  ['reject', task('rejected')],
  ['cancel', task('canceled')],
  ['retry', RETRIED],
])('a second click of %s does nothing, and a second comment is answered', (action, intent) => {
  expect(rule(action, intent, { comment: undefined })).toEqual({});
  expect(rule(action, intent).refused.action).toBe(action);
});

const freeForm = (actor) => {
  const details = { capability: 'fly', operation: 'logs' };
  const payload = {
    type: 'free-form',
    kind: 'inquiry',
    details,
    affectedResources: [],
    expectedSideEffects: [],
  };
  return propose('int_free', payload, { actor, reason: '', at: NOW });
};

test.each([
  ['approve', WAITING, 'viewer', 'FORBIDDEN: a viewer changes nothing'],
  ['approve', DANGEROUS, 'operator', 'FORBIDDEN: a dangerous Intent needs an admin token'],
  ['approve', DANGEROUS, 'admin', undefined],
  ['approve', heldPatch({ shown: 'dashboard-only' }), 'operator', undefined],
  ['approve', BLOCKED, 'admin', 'INVALID_STATE_TRANSITION: it is blocked, and its patch waits in int_patch'],
  ['cancel', PUSHING, 'admin', 'INVALID_STATE: it is being pushed'],
  ['retry', RETRIED, 'admin', 'INVALID_STATE: it was retried as int_next'],
  ['retry', heldPatch(), 'admin', 'INVALID_STATE: only a task can be retried'],
  ['start', task('approved'), 'admin', 'INVALID_STATE: Lathe carries it out itself'],
  ['start', freeForm('token:deploy'), 'operator', undefined],
  ['start', freeForm('token:other'), 'admin', undefined],
  [
    'start',
    freeForm('token:other'),
    'operator',
    'FORBIDDEN: only the token that proposed it, or an admin, carries it out',
  ],
  ['complete', freeForm('token:deploy'), 'operator', 'INVALID_STATE_TRANSITION: it is approved'],
])('the API has its own words and codes for %s (%#)', (action, intent, role, expected) => {
  const objection = apiObjectionTo(action, intent, { token: 'deploy', role });
  expect(objection && `${objection.code}: ${objection.reason}`).toBe(expected);
});
