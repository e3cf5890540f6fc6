import { expect, test } from 'vitest';
import { fixtureFiles, INSTRUCTIONS, MODEL_SCRIPT, RUNNER_COMMAND } from '../../app/cli/demo/script.ts';
import { packagePath } from '../../lib/util/package.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ LATHE_AGENT_RUNNER: 'claude-p-stream', LATHE_RUNNER_COMMAND: RUNNER_COMMAND });

test.each([
  ['claude-p-stream', MODEL_SCRIPT],
  ['claude-print', MODEL_SCRIPT],
  ['codex-exec', MODEL_SCRIPT],
  ['command', []],
])('%s fixes a failing test, from comment to commit and archive', async (runner, script) => {
  const repository = { files: await fixtureFiles('main') };
  const pr = await stage.pullRequest({ repository, files: await fixtureFiles('pull-request') });
  const head = await pr.pull.headSha();
  stage.model.script(script, { always: [INSTRUCTIONS, 'Working for Lathe'] });

  const request = await pr.ask(`/lathe process --runner ${runner} ${INSTRUCTIONS}`);
  expect(pr.pull.comments[0].reactions).toEqual(['eyes']);
  expect(request.check).toMatchObject({
    name: 'Lathe / process',
    headSha: head,
    conclusion: 'action_required',
  });
  expect(request.check.actions.map(({ label }) => label)).toEqual(['Approve', 'Reject']);
  await stage.idle();
  expect(stage.model.requests).toEqual([]);

  await request.press('approve');
  await stage.idle();
  const pushed = await pr.pull.headSha();
  expect(stage.model.remainingSteps).toBe(0);
  expect(await pr.repository.git('rev-parse', `${pushed}^`)).toContain(head);
  expect((await pr.repository.git('diff', '--name-only', head, pushed)).trim()).toBe('median.js');
  expect(await (await pr.checkout())('node --test --test-reporter=tap')).toContain('# fail 0');

  expect(pr.lathesComments).toHaveLength(1);
  expect(request.title).toBe('Pushed, verified');
  for (const part of ['sorted its numbers as text', '`median.js` +1 −1', `/commit/${pushed}`])
    expect(request.body).toContain(part);
  expect(request.body).toMatch(/\| verified \| .* \| (about )?\$\d\.\d+ \| \d+ s \|/);
  expect(request.check).toMatchObject({ headSha: pushed, conclusion: 'success' });
  expect(request.checks.filter(({ status }) => status !== 'completed')).toEqual([]);

  const { summary, files, read } = await request.archive();
  expect(summary).toMatchObject({
    schema_version: 1,
    intent_id: request.id,
    outcome: { kind: 'pushed' },
    requester: 'writer',
    approver: 'maintainer',
    shas: { head, pushed },
    runner,
    sandbox: 'bwrap',
    verification: { status: 'passed' },
  });
  expect(summary.cost.usd > 0).toBe(runner !== 'command');
  expect(files).toEqual(
    expect.arrayContaining(['task.json', 'brief.md', 'invocation.json', 'patches/task-branch.diff']),
  );
  expect(
    files.filter((path) => path.startsWith('sessions/') && path.includes(`/runner/${runner}/`)),
  ).not.toEqual([]);
  expect(await read('patches/export.diff')).toContain('+  const sorted = values.toSorted((a, b) => a - b);');
  expect(await read('source/imported/median.js')).toContain('toSorted()');
  expect(await read('source/final/median.js')).toBe(await pr.text('median.js'));
  expect(await read('exported-files/median.js')).toBe(await pr.text('median.js'));
});

test("works on a clone of Lathe's own repository", async () => {
  const path = 'lib/util/user-error.ts';
  const repository = await stage.repository({ cloneOf: packagePath(), files: undefined });
  // Its own setup would leave loopback, and its own tests are these.
  const policy = `setup: []\nverify: [grep -q UserError ${path}]`;
  await repository.push({ by: 'maintainer', branch: 'main', files: { '.github/lathe.yml': policy } });
  const pr = await stage.pullRequest({
    repository,
    files: { [path]: 'export class UserEror extends Error {}\n' },
  });
  const head = await pr.pull.headSha();
  stage.model.script(
    [
      { shell: 'grep -rn UserEror lib' },
      { expect: [`${path}:1:`], shell: `sed -i s/UserEror/UserError/ ${path} && git status --short` },
      { expect: [`M ${path}`], finish: { status: 'done', summary: 'Mended the name.' } },
    ],
    { always: ['mend the misspelt class'] },
  );
  const request = await pr.ask('/lathe process mend the misspelt class');
  await pr.say('maintainer', '/lathe approve');
  await stage.idle();

  expect(request.title).toBe('Pushed, verified');
  expect((await pr.repository.git('diff', '--name-only', head, 'feature')).trim()).toBe(path);
  expect(await pr.text(path)).toBe('export class UserError extends Error {}\n');
  expect((await request.archive()).files).toContain('source/final/package.json');
});

test("the next run follows the control branch's edited instructions, and records the skill it used", async () => {
  const pr = await stage.pullRequest();
  const finish = { finish: { status: 'done', summary: 'Nothing to do.' } };
  stage.model.script([finish]);
  await (await pr.ask('/lathe process look around')).press('approve');
  await stage.idle();
  const harness = await pr.repository.push({
    by: 'maintainer',
    branch: 'lathe',
    files: {
      '.lathe/harness/task/instructions.md': 'Always answer in haiku.\n',
      '.lathe/harness/task/skills/tidy/SKILL.md':
        '---\nname: tidy\ndescription: Tidies up\n---\nSweep the floor.\n',
    },
  });

  stage.model.script([{ tool: 'Skill', input: { skill: 'tidy' } }, finish], {
    always: ['Always answer in haiku.'],
  });
  const request = await pr.ask('/lathe process look again');
  await request.press('approve');
  await stage.idle();
  expect(stage.model.requests.at(-1).text).toContain('Sweep the floor.');
  expect((await request.archive()).summary).toMatchObject({ shas: { harness }, skills_used: ['tidy'] });
});
