import { expect, test } from 'vitest';
import { POLICY_PATH } from '../../lib/domain/policy/policy-problem.ts';
import { ANSWER, result, shell } from '../scenarios/support/conversation.ts';
import {
  proposalsIn,
  proposing,
  RIGHT,
  RIGHT_FILE,
  setupWith,
  UNDETECTED,
} from '../scenarios/support/setup.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();
const ONE_TRY = 'limits: { repair_rounds: 0 }\n';
const TWICE = { script: [ANSWER, ANSWER] };

function repositoryWith(policy = undefined, files = {}) {
  return { files: { ...UNDETECTED, ...files, ...(policy && { [POLICY_PATH]: policy }) } };
}

const issueIn = (policy, files) => stage.issue({ repository: repositoryWith(policy, files) });
const changedBy = ({ repository }) => repository.git('diff', '--name-only', 'main...lathe-task/setup');
const pushToMain = ({ repository }, files, more = {}) =>
  repository.push({ branch: 'main', by: 'writer', files, ...more });

test('a failing proposal goes back to the agent, and the proven one gets a pull request', async () => {
  const pr = await stage.pullRequest({ repository: repositoryWith(), files: { 'sum.sh': 'exit 1\n' } });
  const head = await pr.pull.headSha();
  const edits = `mkdir .github; echo 'approval: { controlled: auto }' > ${POLICY_PATH}; touch stray`;
  const request = await pr.ask(setupWith(`${edits}; ${proposing({ verify: RIGHT.verify }, RIGHT)}`, ''));
  expect(request.body).toMatch(/of `main`[\s\S]*with no credential and only the hosts/);
  stage.model.script([
    { ...ANSWER, expect: ['With the present settings', 'none found'] },
    { ...ANSWER, expect: ['With your last settings', 'not built'] },
  ]);
  await request.press('approve');
  await stage.idle();

  const [proposal] = proposalsIn(pr);
  expect([request.title, request.check.conclusion, await pr.pull.headSha()]).toEqual([
    'Settings proven',
    'success',
    head,
  ]);
  expect([await changedBy(pr), await proposal.text(POLICY_PATH)]).toEqual([POLICY_PATH, RIGHT_FILE]);
  expect(proposal.pull.body).toMatch(
    /1 test ran[\s\S]*`sh ci\/run`: passed[\s\S]*Lathe wrote the description/,
  );
  expect((await request.archive()).summary).toMatchObject({
    mode: 'setup',
    verification: { status: 'passed', tests: { ran: 1 }, repair_rounds: 1 },
  });
});

test('asking again, from anywhere, updates the open pull request and keeps what people wrote', async () => {
  const issue = await issueIn('# Ours\nlimits:   { budget_usd: 3 }  # enough\n');
  await issue.carryOut(setupWith(proposing(RIGHT)));
  const [proposal] = proposalsIn(issue);
  await proposal.pull.push('writer', {
    [POLICY_PATH]: `${await proposal.text(POLICY_PATH)}labels: { plan: think }\n`,
  });
  await pushToMain(issue, { 'ci/lint': 'true\n' });

  const other = await stage.pullRequest({ repository: issue.repository });
  await other.pull.merge('maintainer');
  const verify = ['sh ci/lint', 'sh ci/run'];
  const request = await other.carryOut(setupWith(proposing({ ...RIGHT, verify })), {
    login: 'maintainer',
    script: [{ ...ANSWER, expect: ['An earlier proposal', '- touch built'] }],
  });
  expect([request.title, proposalsIn(issue).length, await changedBy(issue)]).toEqual([
    'Settings proven',
    1,
    POLICY_PATH,
  ]);
  expect(await proposal.text(POLICY_PATH)).toBe(
    '# Ours\nlimits:   { budget_usd: 3 }  # enough\nsetup:\n  - touch built\nverify:\n  - sh ci/lint\n  - sh ci/run\nlabels: { plan: think }\n',
  );
  expect(proposal.pull.body).toContain('`sh ci/lint`: passed');

  const same = await proposal.carryOut(setupWith(proposing({ ...RIGHT, verify })));
  expect(same.body).toContain('already has these');

  issue.repository.addRule('main', 'pull_request', { approvals: 1 });
  await proposal.replyTo(() => proposal.pull.review('writer', { state: 'approved' }));
  expect(proposal.pull.reviews).toMatchObject([{ state: 'dismissed' }]);

  const edit = await proposal.carryOut(shell(`echo 'model: other' >> ${POLICY_PATH}`, '--yes'));
  expect(edit.body).toContain('It changes a protected path');
});

test.each([
  [
    'the checks cannot fail',
    { ...RIGHT, verify: ['sh sum.sh 1 2', 'sh ci/run || true'] },
    'hide no exit code',
  ],
  ['the commands fail', { ...RIGHT, tools: { node: '3' } }, 'node'],
  ['the settings are not valid', { ...RIGHT, network: { allow: ['https://a.example/x'] } }, 'a host’s name'],
])('nothing is proposed if %s, and the reply has the attempt: %j', async (why, settings, said) => {
  const issue = await issueIn(ONE_TRY);
  const request = await issue.carryOut(setupWith(proposing(settings)));
  expect([request.title, await issue.repository.head('lathe-task/setup')]).toEqual([
    `Nothing proposed: ${why}`,
    undefined,
  ]);
  expect(request.body).toContain(said);
  expect(request.body).toMatch(/```yaml\n[^`]*verify:[\s\S]*git apply/);
});

test('tests that cannot be counted are proposed, and said to be that, after a question and a message', async () => {
  const issue = await issueIn(undefined, { 'ci/quiet': '[ "$(sh sum.sh 1 2)" = 3 ]\n' });
  const asking = result({ status: 'needs_input', question: 'Which script?' });
  const script = `if grep -q '^## New messages' "$HOME/prompt"; then ${proposing({ verify: ['sh ci/quiet'] })}
elif grep -q '^You asked' "$HOME/prompt"; then ${proposing(RIGHT)}; else ${asking}; fi`;
  const request = await issue.carryOut(setupWith(script));
  expect(request.title).toBe('The agent has a question');
  const before = () => issue.say('writer', '/lathe steer Not ci/run.');
  await issue.carryOut('/lathe answer The usual one.', { script: [{ ...ANSWER, before }, ANSWER] });

  const [proposal] = proposalsIn(issue);
  expect([request.title, proposal.pull.body]).toEqual([
    'Settings pass, tests not counted',
    expect.stringMatching(/they pass\. .*could not count any tests, and a build alone/),
  ]);
  await proposal.pull.merge('maintainer');
  const again = await issue.carryOut('/lathe setup --yes please', { script: [] });
  expect([again.title, again.body]).toEqual(['Already verified', expect.stringContaining('no agent ran')]);
  expect((await again.archive()).summary.verification.status).toBe('passed');
});

test('commands that count no test do not take the place of tests that fail', async () => {
  const issue = await issueIn('limits: { repair_rounds: 1 }\n', { 'sum.sh': 'echo 4\n' });
  const request = await issue.carryOut(setupWith(proposing(RIGHT, { verify: ['sh -n sum.sh'] })), TWICE);
  expect([request.title, proposalsIn(issue)]).toEqual(['Nothing proposed: no test was seen to run', []]);
});

test('red tests on the default branch are said to be that, and get no repair if the agent agrees', async () => {
  const issue = await issueIn(undefined, { 'sum.sh': 'echo 4\n' });
  const request = await issue.carryOut(setupWith(proposing(RIGHT, RIGHT, { failure_is_old: true })));
  expect(request.title).toBe('Nothing proposed: tests fail on the default branch');
  expect(request.body).toMatch(/the code is at fault[\s\S]*- `adds`/);

  await pushToMain(issue, { [POLICY_PATH]: RIGHT_FILE });
  const unchanged = await issue.carryOut(setupWith(proposing({})));
  expect([unchanged.title, unchanged.body]).toEqual([
    request.title,
    expect.stringMatching(/proposed no change[\s\S]*`adds`/),
  ]);
});

test('a secret in the settings is not run, shown or archived, even after a round of repair', async () => {
  const token = `ghp_${'aB3dE5fG7hJ9'.repeat(3)}`;
  const leaking = { ...RIGHT, env: { GH: token } };
  const issue = await issueIn('limits: { repair_rounds: 1 }\n');
  const stopped = await issue.carryOut(setupWith(proposing(leaking)), TWICE);
  expect([stopped.title, proposalsIn(issue)]).toEqual(['Stopped: the patch adds a secret', []]);
  expect(stopped.body + (await issue.repository.git('log', '-p', 'lathe', '--'))).not.toContain(token);
  expect(stopped.body).not.toContain('last settings');
});

test('no other key can be named, and an invalid policy stops it', async () => {
  const issue = await issueIn();
  const request = await issue.carryOut(
    setupWith(result({ settings: { ...RIGHT, approval: { controlled: 'auto' } } })),
  );
  expect([request.title, request.body]).toEqual(['The agent failed', expect.stringContaining('"approval"')]);

  await pushToMain(issue, { [POLICY_PATH]: 'verfy: [true]\n' });
  expect(await issue.say('writer', '/lathe setup')).toMatch(/is not valid:[\s\S]*Line 1/);
});

test('with `publish: always` the file is shown first, even if the issue is closed meanwhile', async () => {
  const issue = await issueIn('approval: { publish: always }\n');
  const request = await issue.carryOut(setupWith(proposing(RIGHT)));
  expect(request.body).toMatch(/The policy holds every patch[\s\S]*\+ {2}- sh ci\/run/);
  expect((await request.archive()).summary.verification.commands).toEqual([]);
  expect([request.body.includes('protected path'), proposalsIn(issue)]).toEqual([false, []]);
  await issue.replyTo(() => issue.subject.close('writer'));
  await issue.carryOut(`/lathe approve ${request.gate.id}`, { script: [] });
  expect([request.title, proposalsIn(issue)[0].pull.body]).toEqual([
    'Settings proven',
    expect.stringContaining('1 test ran'),
  ]);
});

test.each([
  ['another key', { [POLICY_PATH]: ONE_TRY }, 'Settings proven'],
  [
    'another key, and breaks a test',
    { [POLICY_PATH]: ONE_TRY, 'sum.sh': 'echo 4\n' },
    'Nothing proposed: tests fail',
  ],
  ['these settings', { [POLICY_PATH]: 'verify: [make]\n' }, 'Not pushed'],
])('the default branch meanwhile changes %s', async (_, files, title) => {
  const issue = await issueIn();
  const before = () => pushToMain(issue, files);
  const request = await issue.carryOut(setupWith(proposing(RIGHT)), { script: [{ ...ANSWER, before }] });
  expect(request.title).toContain(title);
  const [proposal] = proposalsIn(issue);
  if (title !== 'Settings proven') return expect(proposal).toBeUndefined();
  const proven = await issue.repository.git('rev-parse', 'main');
  expect(proposal.pull.body).toContain(`on \`${proven.slice(0, 7)}\``);
  await proposal.pull.merge('maintainer');
  expect(`${await issue.repository.read('main', POLICY_PATH)}`).toBe(ONE_TRY + RIGHT_FILE);
});

test("asked on a fork's pull request, it works on the default branch, and a cancel during the proof loses nothing", async () => {
  const pr = await stage.pullRequest({ repository: repositoryWith(), author: 'stranger', fork: true });
  const slow = { ...RIGHT, setup: ['sleep 2; touch built'] };
  stage.model.script([ANSWER]);
  const request = await pr.ask(setupWith(`test ! -e feature.txt; ${proposing(slow)}`));
  await request.press('approve');
  await stage.reachesStep(request.id, 'verifying');
  await pr.carryOut('/lathe cancel', { script: [] });
  expect([request.title, proposalsIn(pr)]).toEqual(['Canceled', []]);

  const retry = await pr.ask('/lathe retry');
  await retry.press('approve');
  await stage.idle();
  expect([retry.title, await changedBy(pr), stage.model.requests.length]).toEqual([
    'Settings proven',
    POLICY_PATH,
    1,
  ]);
});

test.each(['claude-p-stream', 'codex-exec'])('%s gives settings as its structured result', async (runner) => {
  const issue = await issueIn();
  const others = { tools: null, services: 'auto', env: [{ name: 'STAGE', value: 'ci' }], network: null };
  const finish = {
    status: 'done',
    summary: 'From ci/run.',
    settings: { ...others, ...RIGHT },
  };
  const request = await issue.carryOut(`/lathe setup --yes --runner ${runner}`, {
    script: [
      { expect: ['With the present settings'], shell: 'cat ci/run' },
      { expect: ['1..1'], finish },
    ],
  });
  expect([request.title, await proposalsIn(issue)[0].text(POLICY_PATH)]).toEqual([
    'Settings proven',
    `env:\n  STAGE: ci\n${RIGHT_FILE}`,
  ]);
});
