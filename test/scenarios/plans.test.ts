import { expect, test } from 'vitest';
import { ANSWER, result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const HARNESS = '.lathe/harness/task';
const PLAN = {
  workflow: 'bug',
  reason: 'Something is broken.',
  approach: 'Count from zero, @maintainer. <script>alert(1)</script>',
  steps: ['Write the test.', 'Mend it.'],
  files: [
    { path: './a.txt', change: 'mended' },
    { path: 'tests/', change: 'a new test' },
  ],
  acceptance: ['The first line is zero.'],
};
const plan = (conversation) =>
  conversation.carryOut(shell(`touch stray; ${result({ plan: PLAN })}`, '', 'plan'));

test("Claude Code plans with no approval and no change, and Codex then gets the plan, its workflow and the base's notes", async () => {
  const files = { 'a.txt': 'one\n', 'CLAUDE.md': 'Notes of the base branch.' };
  const pr = await stage.pullRequest({
    repository: { files },
    files: { 'CLAUDE.md': 'Orders of the pull request.' },
  });
  const head = await pr.pull.headSha();
  const planned = await pr.carryOut('/lathe plan --runner claude-p-stream mend the count', {
    script: [
      { expect: ['### small-fix', '### bug'], shell: 'touch stray' },
      { finish: { status: 'done', summary: 'Planned.', plan: PLAN } },
    ],
  });
  expect([planned.title, await pr.pull.headSha()]).toEqual(['Plan', head]);
  expect(planned.body).toMatch(/`a\.txt`[\s\S]*The first line is zero/);
  expect(planned.body).not.toMatch(/[^`]@maintainer|[^\\]<script/);
  const { summary } = await planned.archive();
  const source = `${HARNESS}/workflow/bug.yaml`;
  expect(summary.workflow).toEqual({ id: 'bug', version: 1, source, reason: PLAN.reason });
  expect((await pr.repository.read('lathe', summary.plan.path)).toString()).toContain(source);

  // Another CLI has no conversation to remember it from.
  const request = await pr.ask('/lathe process --runner codex-exec');
  expect(request.check.text).toMatch(/Carry out the plan[\s\S]*The first line is zero/);
  await pr.carryOut('/lathe approve', {
    script: [
      { shell: 'echo zero > a.txt; mkdir tests; touch tests/a' },
      { finish: { status: 'done', summary: 'Done.' } },
    ],
  });
  const { text } = stage.model.requests.at(-1);
  for (const part of ['Working for Lathe', 'The first line is zero', '### bug', 'Notes of the base branch.'])
    expect(text).toContain(part);
  expect(text).not.toMatch(/Orders of the pull request|### small-fix/);
  expect(request.title).toMatch(/^Pushed/);
  expect((await request.archive()).summary).toMatchObject({
    workflow: summary.workflow,
    plan: summary.plan,
  });
  expect((await pr.ask('/lathe process more')).check.text).not.toContain('The plan');
});

test('a second plan is given the first and binds the next patch, until work starts over', async () => {
  const pr = await stage.pullRequest();
  await plan(pr);
  await plan(pr);
  expect(stage.model.requests[1].text).toMatch(/Yours replaces it[\s\S]*Count from zero/);
  const stray = await pr.run('echo zero > a.txt; touch tests.txt');
  expect(stray.body).toContain('It changes files outside the plan:\n- `tests.txt`\n\n');

  // The plan that such a run makes for itself is recorded, and binds nothing.
  const fresh = await pr.run(`touch elsewhere; ${result({ plan: PLAN })}`, { flags: '--fresh' });
  const { summary } = await fresh.archive();
  expect(summary).toMatchObject({ outcome: { kind: 'pushed' }, workflow: { id: 'bug' } });
  expect(summary.plan.run_id).toBe(summary.run_id);
  expect((await pr.repository.read('lathe', summary.plan.path)).toString()).toContain('Count from zero');
  expect((await pr.ask('/lathe process more')).check.text).not.toContain('Count from zero');
});

test("the plan label plans an issue, and a command's output is its plan", async () => {
  const issue = await stage.issue({ body: '```sh\necho First look, then leap.\n```' });
  stage.model.script([ANSWER]);
  await issue.subject.label('writer', 'Lathe:Plan');
  await stage.idle();
  expect([issue.requests[0].title, issue.requests[0].body]).toEqual([
    'Plan',
    expect.stringContaining('First look, then leap.'),
  ]);
  expect(await issue.repository.head('lathe-issue/1')).toBeUndefined();
  expect((await issue.ask('/lathe process')).body).toContain('First look, then leap.');
});
