import { expect, test } from 'vitest';
import { descriptionOf } from '../../lib/domain/messages/pull/opening.ts';
import { openingPage } from '../../lib/domain/messages/pull/page.ts';

function checkOf(command, ran) {
  const none = {
    projects: [],
    tools: [],
    services: [],
    variables: [],
    setup: [],
    leftOut: [],
    allowedHosts: [],
  };
  return {
    status: 'passed',
    choices: { ...none, checks: [{ run: command, kind: 'test', because: '.github/lathe.yml' }] },
    setup: { status: 'none' },
    results: [{ command, output: '', ms: 1 }],
    tests: { ran, skipped: 0 },
    blocked: [],
  };
}

function evidence(present, check, agentSummary = 'From CI.') {
  const last = { settings: '', commit: 'a'.repeat(40), check };
  return descriptionOf(undefined, { trials: { present, last }, agentSummary });
}

test('the evidence says so when fewer tests run than with the present settings', () => {
  const present = {
    ...checkOf('all', 10),
    status: 'failed',
    failedTests: { first: [{ name: 'a' }], total: 1 },
  };
  expect(evidence(present, checkOf('some', 9))).toMatch(
    /tests fail on the default branch.* 1 would no longer run/,
  );
  expect(evidence(present, checkOf('all', 10))).not.toContain('no longer');
});

test("the agent's commands and words close nothing, skip no CI, and pass for no heading of Lathe's", () => {
  const words = 'Fixes #1 [skip ci]\n## What Lathe saw\n/deploy now';
  const text = evidence(checkOf('a', 1), checkOf(`echo '${words}'`, 1), words);
  const check = { commit: 'a'.repeat(40), verdict: 'verified', detail: 'Passed: `echo Fixes #1 [skip ci]`.' };
  const { body } = openingPage({
    runId: 'run_1',
    title: 'Settings',
    lead: '',
    closing: '',
    description: text,
    check,
  });
  expect(body).not.toMatch(/Fixes #1|\[skip ci\]|^\/deploy/m);
  expect(text.match(/^## What Lathe saw/gm)).toHaveLength(1);
});
