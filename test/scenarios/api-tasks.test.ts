import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';
import { ANSWER, block, Conversation } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';
import { createToken } from './support/stored-tokens.ts';

const stage = sharedStage();
const manual = await readFile(packagePath('docs', 'using', 'api.md'), 'utf8');

beforeAll(() => stage.api.post('/api/sprites', { name: 'desk' }));

function task(repository, fields = {}, sprite = 'desk') {
  const body = { repo: `acme/${repository.name}`, task_kind: 'chore', instructions: 'Tidy up', ...fields };
  return stage.api.post(`/api/sprites/${sprite}/tasks`, body);
}

test('the curl examples work as written', async () => {
  const repository = await stage.repository({ owner: 'org', name: 'repo' });
  const env = { PATH: stage.env.PATH, LATHE: stage.api.origin, TOKEN: stage.api.token };
  const answers = [];
  for (const line of manual.match(/^curl (.*\\\n)*.*/gm)) {
    const { stdout } = await execa('sh', ['-c', line.replace('INTENT_ID', answers.at(-1)?.id)], {
      env,
      extendEnv: false,
    });
    answers.push(JSON.parse(stdout).data);
  }
  expect(answers).toMatchObject([
    { total: 1, by_state: { cold: 1 } },
    { id: 'my-sprite', status: 'cold' },
    { id: 'my-sprite', status: 'warm' },
    { state: 'awaiting_approval', classification: 'controlled', sprite_name: 'my-sprite', repo: 'org/repo' },
    {
      state: 'awaiting_approval',
      summary: 'Deploy v1.2.3',
      warnings: [expect.any(String), expect.any(String), expect.any(String)],
    },
    { state: 'approved' },
  ]);
  await stage.idle();
  expect([stage.model.requests, repository.pullRequests]).toEqual([[], []]);
});

test('a task waits for a second person, runs on its Sprite, and ends in a pull request that can be undone', async () => {
  const repository = await stage.repository({ policy: 'approval: { two_person: true }' });
  await repository.push({ branch: 'release', by: 'writer', files: { 'release.txt': '1\n' } });
  const { data } = await task(repository, {
    instructions: `Mend the 見出し\r\n${block('echo 2 > release.txt; echo x > .mcp.json')}`,
    base_branch: 'release',
    pr_title: 'Mend it, and fixes #1',
    pr_body: 'Closes #1, @writer',
    actor: 'release-script',
  });
  const path = `/api/intents/${data.intent_id}`;
  expect((await stage.api.get(path)).data).toMatchObject({
    source: { type: 'operator', id: 'release-script' },
    input: {
      text: `## The request\n\nMend the 見出し\n${block('echo 2 > release.txt; echo x > .mcp.json')}`,
    },
    affected_resources: ['sprite:desk', `repo:acme/${repository.name}`],
  });
  expect(await stage.api.post(`${path}/approve`, { actor: 'someone else' })).toMatchObject({
    status: 403,
    code: 'FORBIDDEN',
  });

  stage.model.script([ANSWER]);
  await stage.api.as(await createToken(stage, 'second', 'operator')).post(`${path}/approve`);
  await stage.idle();
  const [pull] = repository.pullRequests;
  expect(pull).toMatchObject({
    baseBranch: 'release',
    title: 'Mend it, and fixes issue #1',
    headBranch: expect.stringMatching(/^lathe-task\/mend-it-and-fixes-1-[0-9a-f]{6}$/),
  });
  expect(pull.body).toMatch(/^> Closes `#1`, `@writer`.*Edits left out.*\.mcp\.json/s);
  const pr = new Conversation(stage, repository, pull);
  expect(await pr.text('release.txt')).toBe('2\n');
  expect(await repository.git('log', '-1', '--format=%B', pull.headBranch)).toMatch(
    /^Mend the 見出し\n\nRequested-by: token:LATHE_API_TOKEN\nApproved-by: token:second\nLathe-Run: \S+\s*$/,
  );
  const [run] = (await stage.api.get(`/api/runs?intent_id=${data.intent_id}`)).data;
  expect(run).toMatchObject({
    status: 'succeeded',
    sprite_name: 'desk',
    notes: ['The edit of .mcp.json was left out: a filtered path.'],
    artifacts: [{ kind: 'commit' }, { kind: 'pull_request', label: '#1' }, { kind: 'archive' }],
  });
  expect(await repository.git('ls-tree', '--name-only', 'lathe:.lathe/runs')).toContain(run.subject.name);

  await (await pr.ask('/lathe undo')).press('approve');
  await stage.idle();
  expect(await pr.text('release.txt')).toBe('1\n');
  await pull.close('writer');
  await stage.idle();
  expect((await stage.api.get('/api/overview')).data.totals).toMatchObject({ closed: 1, merge_rate: 0 });
});

test('under `auto` a task runs at once, a failed one can be retried, and the harness gives the skills', async () => {
  const repository = await stage.repository({ policy: 'approval: { controlled: auto }' });
  const repo = `acme/${repository.name}`;
  await stage.api.post('/api/sprites', { name: 'bare' });
  await stage.api.post('/api/sprites', { name: 'tagged', tags: { repo } });
  const skills = async (sprite) => (await stage.api.get(`/api/sprites/${sprite}/skills`)).data;
  expect([await skills('bare'), await skills('tagged')]).toEqual([[], []]);

  stage.model.script([ANSWER, ANSWER]);
  const { data } = await task(repository, { instructions: block('exit 3'), summary: '' });
  expect(['approved', 'running']).toContain(data.state);
  await stage.idle();
  const retried = (await stage.api.post(`/api/intents/${data.intent_id}/retry`)).data;
  await stage.idle();
  expect((await stage.api.get(`/api/intents/${retried.id}`)).data).toMatchObject({
    summary: 'exit 3',
    state: 'failed',
    result: { status: 'failure', error: expect.stringContaining('3') },
  });
  expect(await task(repository, { base_branch: 'lathe' })).toMatchObject({
    code: 'TASK_REFUSED',
    error: expect.stringContaining('control branch'),
  });

  const manifest =
    '---\r\nname: deploy\r\ndescription: >\r\n  Ships it.\r\nallowed-tools: Bash(git add:*), Read\r\n---\r\nSteps.\r\n';
  const files = {
    'deploy/SKILL.md': `\uFEFF${manifest}`,
    'deploy/notes.md': '',
    'rough/SKILL.md': '---\n: [*a\n---\n',
    '.archive/old/SKILL.md': '',
  };
  await repository.push({
    branch: 'lathe',
    by: 'writer',
    files: Object.fromEntries(
      Object.entries(files).map(([name, text]) => [`.lathe/harness/task/skills/${name}`, text]),
    ),
  });
  expect(await skills('tagged')).toMatchObject([
    { name: 'deploy', description: 'Ships it.', permissions: ['Bash(git add:*)', 'Read'] },
    { name: 'rough', description: '' },
  ]);
  expect((await stage.api.get('/api/sprites/tagged/skills/deploy')).data).toMatchObject({
    manifest,
    files: ['SKILL.md', 'notes.md'],
  });
  expect(await stage.api.get('/api/sprites/tagged/skills/old')).toMatchObject({
    status: 404,
    code: 'SKILL_NOT_FOUND',
  });
});

test('a task that cannot be done is refused with the cause, and leaves no Intent', async () => {
  const [repository, broken] = [await stage.repository(), await stage.repository({ policy: 'limts: {}' })];
  const newest = async () => (await stage.api.get('/api/intents?limit=1')).data;
  const before = await newest();
  stage.github.failNext({ method: 'GET', path: /\/installation$/, status: 500 });
  for (const [asking, code, error] of [
    [() => task(repository), 'UPSTREAM_API_ERROR', /500/],
    [() => task(repository, {}, 'nobody'), 'SPRITE_NOT_FOUND', /./],
    [() => task(repository, { instructions: '\n' }), 'MISSING_FIELD', /^instructions/],
    [() => task(repository, { instructions: 'あ'.repeat(8000) }), 'TASK_REFUSED', /20 kB/],
    [() => task(repository, { repo: 'acme/none' }), 'TASK_REFUSED', /not installed on acme\/none/],
    [() => task(repository, { repo: 'acme; true' }), 'TASK_REFUSED', /^repo takes OWNER\/NAME/],
    [() => task(repository, { base_branch: 'none' }), 'TASK_REFUSED', /base branch/],
    [() => task(repository, { base_branch: '../../pulls' }), 'INVALID_FIELD', /^base_branch/],
    [() => task(broken), 'TASK_REFUSED', /limts/],
  ])
    expect(await asking()).toMatchObject({ code, error: expect.stringMatching(error) });
  expect(await newest()).toEqual(before);
});
