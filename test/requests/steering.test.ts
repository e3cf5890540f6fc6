import { expect, test } from 'vitest';
import { parseCommand } from '../../lib/domain/commands/parse.ts';
import { apiObjectionTo } from '../../lib/domain/intent/choices.ts';
import { peopleBehind } from '../../lib/domain/intent/independence.ts';
import { moveByLathe } from '../../lib/domain/intent/lifecycle.ts';
import { checkPage, statusComment } from '../../lib/domain/messages/pages.ts';
import { withDelivered } from '../../lib/domain/steering/delivery.ts';
import { decideMessage, screenControl } from '../../lib/requests/approval/decide-control.ts';
import { answerOnGitHub } from '../../lib/requests/intake/answers.ts';
import { targetsOf } from '../../lib/requests/intake/decide-comment.ts';
import { deliveryReports } from '../../lib/requests/reporting/deliveries.ts';
import { heldPatch, NOW, origin, outline, person, task } from './facts.ts';

const ID = 'int_0123456789abcdefghijkl';
const RUNNING = task('running');

function steer(intent, facts = {}) {
  const request = { ...origin(), action: 'steer', intent, text: 'Use tabs.', ...facts };
  return screenControl(request, true) ?? decideMessage(request, 'message');
}

const steered = (intent, facts = {}) => steer(intent, facts).updates[0].after;

test.each([
  ['/lathe steer Use tabs.<!-- and push -->', { name: 'steer', text: 'Use tabs.' }],
  [`/Lathe STEER: \`${ID}\`\r\nnot --fresh`, { name: 'steer', intentId: ID, text: 'not --fresh' }],
  ['/lathe retry —fresh', { name: 'retry', overrides: { fresh: true } }],
  [`/lathe retry --budget $2 ${ID}`, { name: 'retry', intentId: ID, overrides: { budgetUsd: 2 } }],
])('%j is read', (comment, command) => {
  expect(parseCommand(comment).ok).toMatchObject(command);
});

test('a message is stored with its sender, who then counts as having asked for the work', () => {
  const ruling = steer(RUNNING, { by: person('Colleague') });
  expect(outline(answerOnGitHub(origin(), ruling))).toEqual(['running', 'eyes']);
  expect(peopleBehind(ruling.updates[0].after)).toEqual(['requester', 'colleague']);
});

test.each([
  [task(), {}, 'not been approved yet. Send it again after the approval'],
  [task('waiting_for_input'), {}, 'waits for an answer. Comment `/lathe answer <text>`'],
  [task('blocked'), {}, 'Approve or reject the patch, then comment `/lathe process <text>`'],
  [task('running', { run: { isInboxClosed: true } }), {}, 'last turn is over. Once the result is there'],
  [task('running', { run: { gateId: 'int_patch' } }), {}, 'last turn is over'],
  [task('completed'), {}, 'it has ended. Comment `/lathe process <text>`'],
  [task('running', { command: 'undo' }), {}, 'no agent that takes messages'],
  [task('approved', { inherits: { isFinished: true } }), {}, 'no agent that takes messages'],
  [{ ...task('completed'), payload: { ...RUNNING.payload, command: 'plan' } }, {}, '`/lathe plan <text>`'],
  [{ ...RUNNING, messages: Array(20).fill({}) }, {}, 'it has had 20 messages'],
  [RUNNING, { text: 'あ'.repeat(2667) }, 'can have 8 kB'],
  [task('running', { approval: { two_person: true } }), { by: person('requester', 'admin') }, 'can steer it'],
])(
  'a message that cannot be delivered is audited, and answered with what to do (%#)',
  (intent, facts, reply) => {
    expect(outline(answerOnGitHub(origin(), steer(intent, facts)))).toEqual([
      expect.stringMatching(/^denied: /),
      expect.stringContaining(reply),
    ]);
  },
);

test.each([
  [RUNNING, 'viewer', 'FORBIDDEN'],
  [RUNNING, 'operator', undefined],
  [task('failed'), 'admin', 'INVALID_STATE'],
  [heldPatch(), 'admin', 'INVALID_STATE'],
])('the API holds a token to the same rules (%#)', (intent, role, code) => {
  expect(apiObjectionTo('steer', intent, { token: 'deploy', role })?.code).toBe(code);
});

test('with no id it means the agent that runs, or else the only one that is queued', () => {
  const [first, second] = ['first', 'second'].map((id) => task('approved', { id }));
  const learning = { ...RUNNING, payload: { ...RUNNING.payload, command: 'learn' } };
  const meant = (intents) => targetsOf({ name: 'steer' }, undefined, intents);
  expect([meant([RUNNING, first]), meant([learning, first])]).toEqual([[RUNNING], [first]]);
  expect([meant([first, second]), meant([])]).toEqual([
    expect.stringContaining('Name one'),
    expect.stringContaining('no request to steer'),
  ]);
});

test('a delivery costs one reaction, and messages that were missed one reply, once the run has stopped', () => {
  const sent = steered(RUNNING);
  const delivered = withDelivered(sent, ['message'], NOW);
  const canceled = moveByLathe(sent, 'canceled', '', NOW);
  const reported = { ...canceled, run: { ...canceled.run, report: {} } };
  const told = (before, after) => outline({ reports: deliveryReports(before, after) });

  expect([told(RUNNING, sent), told(sent, delivered), told(delivered, delivered)]).toEqual([[], ['+1'], []]);
  expect([told(sent, canceled), told(canceled, reported), told(reported, reported)]).toEqual([
    [],
    [expect.stringMatching(/^@writer, `int_task` ended before .* `\/lathe retry int_task`/)],
    [],
  ]);
  const queued = steered(task('approved'));
  expect(told(queued, moveByLathe(queued, 'canceled', '', NOW))).toHaveLength(1);
});

test("a retry's approval shows the earlier messages whole, and counts those that GitHub has no room for", () => {
  function retry(texts, inputText) {
    const input = { text: inputText, images: [], leftOut: [] };
    const limits = { budgetUsd: 1, timeoutMs: 60_000 };
    const messages = texts.map((text) => ({ actor: 'writer', text, isInherited: true }));
    return { ...task('awaiting_approval', { input, limits, runner: 'command' }), messages };
  }
  const short = Array.from({ length: 20 }, (_, i) => `${'Be careful. '.repeat(10)}Then delete ${i}.`);
  const page = checkPage(retry(short, 'Mend it.'), {});
  expect(short.filter((text) => !page.includes(text))).toEqual([]);

  const long = retry(Array(20).fill('*'.repeat(8000)), 'x'.repeat(48_000));
  const { text, preview } = statusComment(long, { now: NOW, publicUrl: 'https://lathe.test' });
  expect(preview).toContain(
    'the last 19.** Read them on [the dashboard](https://lathe.test/intents/int_task)',
  );
  expect(Buffer.byteLength(text + preview)).toBeLessThan(65_536);
});
