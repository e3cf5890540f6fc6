import { expect, test } from 'vitest';
import { howToDecide } from '../../lib/domain/messages/approval.ts';
import { NO_SPENDING } from '../../lib/domain/outcome/spending.ts';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { shown } from '../task/shown.ts';
import { expectInert, TRICKS } from './inert.ts';

const PUSHED = { kind: 'pushed', commit: 'b'.repeat(40), parent: 'a'.repeat(40) };
const HELD = { kind: 'held', hold: { level: 'dangerous', reasons: [] } };
const limitHit = (limit) => ({ kind: 'limit-hit', limit });

test.each([
  [{ kind: 'unchanged' }, 'The agent left nothing to push.', 'success'],
  [{ kind: 'agent-failed', reason: 'it broke' }, 'it broke', 'failure'],
  [{ kind: 'gave-up' }, 'Nothing was pushed.', 'failure'],
  [{ kind: 'needs-input', question: 'Tabs?', choices: ['yes'] }, '> Tabs?', 'action_required'],
  [{ kind: 'error', reason: 'could not read' }, 'could not read', 'failure'],
  [limitHit('memory'), 'more memory', 'failure'],
  [limitHit('processes'), 'more processes', 'failure'],
  [limitHit('output'), 'printed more than Lathe keeps', 'failure'],
  [limitHit('file-size'), 'a larger file', 'failure'],
  [limitHit('time'), 'still running after 3 s', 'timed_out'],
])('a run that ends as %j says so, whatever its agent claims', (outcome, words, conclusion) => {
  expect(shown({ outcome, agentSummary: 'I fixed everything.' })).toMatchObject({
    body: expect.stringContaining(words),
    conclusion,
  });
});

test.each([
  [{ notVerifiedBecause: 'no_test_ran' }, 'No test ran. Add one'],
  [
    { notVerifiedBecause: 'tests_lost', lostTests: { first: [{ name: '@is two', how: 'gone' }], total: 1 } },
    '- `@is two`: gone',
  ],
])('a patch with %j is not called verified', (findings, words) => {
  const verification = { status: 'not_verified', results: [], ...findings };
  const { title, body } = shown({ outcome: PUSHED, verification });
  expect([title, body]).toEqual(['Pushed, not verified', expect.stringContaining(words)]);
});

test.each([
  [2_000_000, 100, /cap of 2,000,000 tokens for `unheard-of`/],
  [200_000, 1.5, /used up its budget of \$1\.50/],
  [200_000, 100, /The daily budget is used up/],
])(
  'a model with no price that used %i tokens on a budget of $%d has an unknown cost',
  (tokens, budgetUsd, cause) => {
    const unpriced = { model: 'unheard-of', tokens, countedUsd: tokens / 100_000 };
    const { body } = shown(
      { outcome: limitHit('budget'), spending: { ...NO_SPENDING, unpriced } },
      { limits: { budgetUsd } },
    );
    expect(body).toMatch(cause);
    expect(body).toContain('cost unknown');
    expect(body).not.toContain('$2');
  },
);

test.each([
  ['a result', { outcome: PUSHED, agentSummary: TRICKS }],
  ['an answer', { outcome: { kind: 'answered' }, agentSummary: TRICKS }],
  ['a question', { outcome: { kind: 'needs-input', question: TRICKS, choices: [TRICKS] } }],
])("an agent's words cannot mention, link, close or command in %s", (_, report) => {
  const { body } = shown(report);
  expect(body).toContain('> `/lathe` approve');
  expectInert(body);
});

test('a held diff cannot leave its fence', () => {
  const { page } = shown({ outcome: HELD }, { diff: ` \`\`\`\n${TRICKS.replaceAll('/lathe', '+/lathe')}` });
  expect(page).toContain('Ping @octocat');
  expectInert(page);
});

test('the approver of a patch that GitHub shows in part is sent to the dashboard for the rest', () => {
  const payload = {
    type: 'publish',
    hold: { shown: 'in-part' },
    target: {},
    policy: defaultPolicy('command'),
  };
  expect(howToDecide({ payload, classification: {} })).toContain("read the rest of it on Lathe's dashboard");
});
