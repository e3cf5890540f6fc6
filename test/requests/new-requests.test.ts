import { expect, test } from 'vitest';
import { NO_BRANCH } from '../../lib/domain/intent/drift.ts';
import { unlessDeclined } from '../../lib/local/create/declined.ts';
import { answerCaller } from '../../lib/requests/approval/by-token.ts';
import { chooseAgent, decideRequest, screenRequest } from '../../lib/requests/create/decide-request.ts';
import { destinationOf } from '../../lib/requests/create/destination.ts';
import { answerOnGitHub } from '../../lib/requests/intake/answers.ts';
import { origin, outline, payload, policyWith, TARGET } from './facts.ts';

const POLICY = policyWith();
const CONTROL = POLICY.archive.branch;
const REQUEST = { command: 'process', flags: {}, instructions: '', reason: 'comment 1' };

test.each([
  [{ command: 'fix-ci' }, false, 'not a pull request'],
  [{ command: 'fix-ci' }, true, undefined],
  [{ instructions: 'x'.repeat(20_000) }, false, undefined],
  [{ instructions: 'x'.repeat(20_000), preface: 'x' }, false, 'too long'],
  [{ instructions: 'あ'.repeat(7000) }, true, 'too long'],
])('what is declined before anything is read (%#)', (request, isPullRequest, declined) => {
  expect(screenRequest({ ...REQUEST, ...request }, isPullRequest)?.declined).toBe(declined);
});

test.each([
  [{}, undefined, { limits: { budgetUsd: POLICY.limits.budget_usd } }],
  [{ budgetUsd: 0.5, model: 'small' }, undefined, { model: 'small', limits: { budgetUsd: 0.5 } }],
  [{}, 1, { limits: { budgetUsd: 1 } }],
  [{ budgetUsd: 2 }, 1, { declined: 'budget above the limit', askedUsd: 2, limitUsd: 1 }],
  [{ budgetUsd: 1000 }, undefined, { declined: 'budget above the limit' }],
])("the flags %j, under the operator's ceiling of %s, come to %j", (flags, budgetUsd, expected) => {
  const settings = { ceilings: { budgetUsd }, agent: { timeoutSeconds: {} } };
  expect(chooseAgent('command', flags, POLICY, settings)).toMatchObject(expected);
});

const ASIDE = {
  headBranch: expect.stringMatching(/\/7-20300101120000000$/),
  baseBranch: CONTROL,
  aside: { checkedSha: 'head' },
};

test.each([
  ['process', {}, { command: 'process', tip: 'head', target: TARGET }],
  ['process', { isOpen: false }, { declined: 'closed', isPullRequest: true }],
  ['process', { headBranch: CONTROL }, { declined: 'control branch', as: 'head' }],
  ['process', { headBranch: CONTROL, isFork: true }, { command: 'process' }],
  ['process', { baseBranch: CONTROL }, { command: 'harness', tip: 'head' }],
  [
    'process',
    { baseBranch: CONTROL, kind: 'task' },
    { declined: 'control branch', as: 'base of a direct task' },
  ],
  ['plan', { baseBranch: CONTROL }, { declined: 'control branch', as: 'base' }],
  ['eval', { baseBranch: CONTROL }, { command: 'eval' }],
  ['eval', {}, { declined: 'not against the control branch' }],
  ['harness', {}, { tip: NO_BRANCH, target: ASIDE }],
  ['learn', { isOpen: false, baseBranch: 'release' }, { target: { baseBranch: 'main' } }],
  ['learn', { isFork: true }, { declined: 'fork' }],
])('where %s goes on the subject %j', (command, { isOpen = true, ...target }, expected) => {
  const subject = {
    isOpen,
    tip: 'head',
    target: { ...TARGET, ...target },
    repository: { defaultBranch: 'main' },
  };
  expect(destinationOf(command, subject, origin(), POLICY)).toMatchObject(expected);
});

test('a new Intent is acknowledged, and its files go beside it and not into its payload', () => {
  const images = { '1.png': Buffer.from('image') };
  const ruling = decideRequest(origin(), REQUEST, { ...payload(), images }, 'int_new');
  expect(outline(answerOnGitHub(origin(), ruling))).toEqual(['awaiting_approval', 'eyes']);
  const [{ after, attachments }] = ruling.updates;
  expect([after.id, after.requester, after.log[0].reason, after.payload]).toEqual([
    'int_new',
    'writer',
    'comment 1',
    payload(),
  ]);
  expect(attachments).toEqual({ images, contextFiles: {}, waitHours: 72 });
});

test.each([
  [{ declined: 'closed', isPullRequest: false }, 'This issue is closed.', 'This issue is closed.'],
  [{ declined: 'control branch', as: 'base' }, 'use `/lathe process', 'use `lathe process'],
  [
    { declined: 'repository not ready', blockers: ['Mend it.'] },
    '```text\nMend it.\n```',
    'again:\n\n\nMend it.\n',
  ],
  [{ declined: 'nothing to work on', lacks: 'instructions' }, '`/lathe process <', '`lathe task pr 7 "<'],
  [
    { declined: 'budget above the limit', askedUsd: 2, limitUsd: 1 },
    'A budget of $2.00',
    '--budget can only lower',
  ],
])('each way in puts %j into its own words', (declined, onGitHub, inTerminal) => {
  const ruling = decideRequest(origin(), REQUEST, declined, 'int_new');
  const words = expect.stringContaining(onGitHub);
  expect(outline(answerOnGitHub(origin(), ruling))).toEqual([`denied: ${declined.declined}`, words]);
  const { refusal, reports } = answerCaller(ruling, 'TASK_REFUSED');
  expect([refusal.code, refusal.message, reports]).toEqual(['TASK_REFUSED', words, undefined]);
  expect(() => unlessDeclined(declined, 7)).toThrow(inTerminal);
});
