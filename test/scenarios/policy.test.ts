import { expect, test } from 'vitest';
import { shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const FILE = '.github/lathe.yml';
const EDIT = shell('echo more >> a.txt');

const policyChecks = ({ pull }) => pull.checkRuns.filter(({ name }) => name === 'Lathe / policy');

test("the default branch's file holds, as Notepad saves it, and a pull request's own does not", async () => {
  const policy = '\uFEFF# 予算\r\nlimits:\r\n  budget_usd: 1.25  \r\nprotected_paths:\r\n  - /a.txt\r\n';
  const pr = await stage.pullRequest({
    repository: { policy },
    files: { [FILE]: 'approval: { controlled: auto }' },
  });
  const request = await pr.ask(EDIT);
  expect([request.title, request.body]).toEqual(['Waiting for approval', expect.stringContaining('$1.25')]);
  await pr.carryOut('/lathe approve');
  expect(request.body).toContain('It changes a protected path:\n- `a.txt`');
});

test('a broken file stops new work with its line and key, and the commands that end or tell still work', async () => {
  const pr = await stage.pullRequest();
  const [first, second] = [await pr.ask(EDIT), await pr.ask(EDIT)];
  await pr.repository.push({
    by: 'maintainer',
    branch: 'main',
    files: { [FILE]: 'approval:\n  two_persons: true\n' },
  });
  const cause = /Line 2, `approval.two_persons`.*two\\_person/;
  expect(await pr.say('writer', EDIT)).toMatch(cause);
  expect(await pr.say('writer', '/lathe ask why?')).toMatch(cause);
  expect(await pr.replyTo(() => pr.pull.label('writer', 'lathe'))).toMatch(cause);

  expect(await pr.say('writer', '/lathe help')).toContain('| Command |');
  expect(await pr.say('writer', '/lathe status')).toContain(first.id);
  await pr.say('writer', `/lathe reject ${first.id}`);
  await pr.say('writer', '/lathe cancel');
  expect([first.title, second.title, pr.requests.length]).toEqual(['Rejected', 'Canceled', 2]);
});

test('a pull request that edits the file gets a check for each commit, with the faults on their lines', async () => {
  const repository = await stage.repository();
  const other = await stage.pullRequest({ repository, head: 'other' });
  const pr = await stage.pullRequest({
    repository,
    files: { [FILE]: '# Ours\nrunner: claude\nlimits:\n  budget_usd: lots\n' },
  });
  await stage.idle();
  await pr.pull.push('writer', { [FILE]: 'limits:\n  budget_usd: 2\n' });
  await stage.idle();
  const [broken, mended] = policyChecks(pr);
  expect([broken.conclusion, mended.conclusion]).toEqual(['failure', 'success']);
  expect(broken.annotations).toMatchObject([
    { path: FILE, startLine: 2, message: expect.stringContaining('runner') },
    { path: FILE, startLine: 4, message: expect.stringContaining('limits.budget_usd') },
  ]);
  expect(policyChecks(other)).toEqual([]);
});

test('before the first paid run, what would block it is named; once mended, the labels are made', async () => {
  const pr = await stage.pullRequest();
  const dropRule = pr.repository.addRule('*', 'creation');
  expect(await pr.say('writer', shell('true', '--yes'))).toMatch(
    /Nothing was started[\s\S]*A ruleset refuses/,
  );
  expect(stage.model.requests).toEqual([]);
  dropRule();
  await pr.ask(EDIT);
  expect(pr.repository.labels).toEqual(['lathe', 'lathe:plan']);
});

test('a lathe/* branch blocks the archive, unless the policy names another branch for it', async () => {
  const pr = await stage.pullRequest({ head: 'lathe/old' });
  expect(await pr.say('writer', EDIT)).toContain('beside the branch "lathe/old"');
  await pr.repository.push({
    by: 'maintainer',
    branch: 'main',
    files: { [FILE]: 'archive: { branch: runs }' },
  });
  await pr.run('echo more >> a.txt');
  expect(await pr.repository.git('ls-tree', '-r', '--name-only', 'runs')).toMatch(
    /runs\/pr-1\/.*summary\.json/,
  );
});

test("what blocks an issue's branch, or a newly named archive, is found before anything is paid for", async () => {
  const pr = await stage.pullRequest({ head: 'lathe-issue' });
  await pr.ask(EDIT);
  const issue = await stage.issue({ repository: pr.repository });
  expect(await issue.say('writer', EDIT)).toContain('beside the branch "lathe-issue"');
  await pr.repository.push({
    by: 'maintainer',
    branch: 'main',
    files: { [FILE]: 'archive: { branch: main/runs }' },
  });
  expect(await pr.say('writer', EDIT)).toContain('cannot create the archive branch');
});

test("once approved, /lathe check tries a pull request's own commands, and takes nothing else from its file", async () => {
  const verify = 'verify:\n  - test -f feature.txt';
  const pr = await stage.pullRequest({
    repository: { policy: 'verify: ["false"]' },
    files: { 'feature.txt': '', [FILE]: `approval: { controlled: auto }\n${verify}\n` },
  });
  const head = await pr.pull.headSha();
  const request = await pr.ask('/lathe check');
  expect(policyChecks(pr)[0].summary).toContain('`/lathe check`');
  expect([request.title, request.body]).toEqual(['Waiting for approval', expect.stringContaining(verify)]);

  await pr.carryOut('/lathe approve');
  expect([request.title, request.check.conclusion]).toEqual(['Checked: verified', 'success']);
  expect((await request.archive()).summary).toMatchObject({ verification: { status: 'passed' } });
  expect([await pr.pull.headSha(), stage.model.requests]).toEqual([head, []]);
});
