import { expect, test } from 'vitest';
import { branchIn, Machine, simulators } from './support/machine.ts';

const stage = simulators();
const OLD_LAYOUT = [
  '.claude/agents/coder.md',
  '.lathe/runs/1/log',
  'CLAUDE.md',
  'hooks/log [1].sh',
  'plan_template.html',
];
const NOT_RUNTIME = [
  '.claude/skills/lathe-cli/SKILL.md',
  'hooks/useThing.ts',
  'src/hooks/run.sh',
  'docs/CLAUDE.md',
];
const filesNamed = (names) => Object.fromEntries(names.map((name) => [name, name]));

test('`lathe feature` makes a worktree from the default branch, once', async () => {
  const machine = await Machine.withRepository(stage);
  await machine.sh('git checkout -qb elsewhere; git commit -q --allow-empty -m aside');

  const path = await machine.in('src').sh('lathe feature 検索');

  expect([path, await machine.sh('lathe feature feature/検索')]).toEqual(
    Array(2).fill(`${machine.root}/feature-検索`),
  );
  expect(
    await machine.sh('git status -s; cd feature-検索; git branch --show-current; git log --format=%s'),
  ).toBe('feature/検索\nfirst');
  expect(await machine.refusal('lathe feature "two words"', {}, 2)).toMatch(
    /does not take "feature\/two words" as a branch/,
  );

  await machine.sh('cd feature-検索; touch mine; git add .; git commit -qm mine');
  const output = await machine.in('feature-検索').sh('lathe task "$JOB"', {
    JOB: 'Go\n```sh\nmv mine ours\n```',
  });
  expect(await machine.sh(`git ls-tree --name-only ${branchIn(output)} mine ours`)).toBe('ours');
});

test('`lathe ls` lists worktrees, branches, what waits and runs, also as JSON', async () => {
  const machine = await Machine.withRepository(stage);
  const branch = branchIn((await machine.task('touch new')).stdout);
  await machine.task('touch CODEOWNERS');

  const { worktrees, runs, waiting, branches, improvements } = await machine.ls();

  expect(worktrees).toEqual([
    { path: machine.root, kind: 'yours', branch: 'trunk' },
    { path: `${machine.root}/lathe`, kind: 'control', branch: 'lathe' },
    { path: `${machine.root}/lathe-worktrees/task-${waiting[0].subject}`, kind: 'task', branch: null },
  ]);
  expect([branches, improvements, runs.map(({ outcome }) => outcome)]).toEqual([
    [branch],
    [],
    ['held', 'pushed'],
  ]);
  expect(runs[1]).toEqual({
    ...{
      run_id: expect.stringMatching(/^run_/),
      subject: branch.replace('lathe-task/', 'task-'),
      title: 'Do the job',
    },
    ...{ mode: 'process', outcome: 'pushed', verification: 'not_verified', runner: 'command' },
    ...{ cost_usd: expect.any(Number), ended_at: expect.any(String) },
  });
  const text = await machine.sh('lathe ls');
  expect(text.match(/^\S.*/gm)).toEqual(['Worktrees', 'Branches', 'Waiting', 'Runs']);
  expect(text).toMatch(
    new RegExp(`${runs[1].run_id} +${runs[1].subject} +process +committed +\\$0\\.\\d+ +Do the job`),
  );
});

test('`lathe migrate-gitignore` shows what it will do, and then untracks and deletes nothing', async () => {
  const files = { ...filesNamed([...OLD_LAYOUT, ...NOT_RUNTIME]), '.gitignore': '\uFEFFdist\r\n*.log' };
  const machine = await Machine.withRepository(stage, { files, init: false });
  await machine.write({ 'CLAUDE.md': 'edited' });
  const before = await machine.belongings();

  const shown = await machine.in('src').run('lathe migrate-gitignore');
  expect([shown.exitCode, shown.stdout.match(/(?<=^ {2}).*/gm), await machine.belongings()]).toEqual([
    3,
    OLD_LAYOUT,
    before,
  ]);

  const terminal = machine.terminal('lathe migrate-gitignore');
  await terminal.sees('plan_template.html');
  await terminal.answers('Go on?', 'y\r');

  expect(await terminal.exitCode).toBe(0);
  const status = (await machine.sh('git status --porcelain -z -uall')).split('\0').filter(Boolean);
  expect(status.sort()).toEqual([' M .gitignore', ...OLD_LAYOUT.map((path) => `D  ${path}`)]);
  expect(await Promise.all(OLD_LAYOUT.map((path) => machine.read(path)))).toEqual(
    OLD_LAYOUT.with(2, 'edited'),
  );
  expect(await machine.read('.gitignore')).toMatch(/^\uFEFFdist\r\n\*\.log\r\n\/\.claude/);
  expect(await machine.sh('lathe migrate-gitignore')).toBe('No agent runtime file is tracked here.');
});

test('migrate-gitignore can be held to some paths, and spares hooks/ where the old layout never was', async () => {
  const machine = await Machine.withRepository(stage, {
    files: filesNamed(['CLAUDE.md', 'AGENTS.md', 'hooks/deploy.sh']),
    init: false,
  });

  await machine.sh('lathe migrate-gitignore --yes AGENTS.md hooks');

  expect(await machine.sh('git diff --cached --name-status')).toBe('D\tAGENTS.md');
});

test('a feature worktree is named though a post-checkout hook fails', async () => {
  const machine = await Machine.withRepository(stage);
  await machine.sh('mkdir -p .git/hooks; echo exit 1 > .git/hooks/post-checkout; chmod +x .git/hooks/*');

  expect(await machine.run('lathe feature dark')).toMatchObject({
    exitCode: 0,
    stdout: `${machine.root}/feature-dark`,
    stderr: expect.stringContaining('warning: The post-checkout hook failed'),
  });
});

test('a misspelt command gets one line', async () => {
  const machine = await Machine.empty(stage);

  expect(await machine.refusal('lathe tsak')).toMatch(/unknown command 'tsak'.*Did you mean task/);
});

test('a policy that is only on the present branch is said not to apply', async () => {
  const machine = await Machine.withRepository(stage);
  await machine.write({ '.github/lathe.yml': 'verify: [exit 1]\n' });
  await machine.sh('git switch -qc try; git add .; git commit -qm policy');

  const { exitCode, stderr } = await machine.task('touch new');

  expect([exitCode, stderr]).toEqual([
    0,
    expect.stringContaining('differs on try. The one on trunk applies'),
  ]);
});

test('a partial clone whose remote is gone says so', async () => {
  const machine = await Machine.withRepository(stage, { init: false });
  await machine.sh(`echo two > a.txt; git commit -qam second; git config uploadpack.allowFilter true
    git clone -q --filter=blob:none "file://$PWD" ../partial`);
  const partial = machine.in('../partial');
  await partial.sh('lathe init');
  await partial.sh('git remote set-url origin /nowhere');

  const { exitCode, all } = await partial.run('lathe task "Do it"');

  expect([exitCode, all]).toEqual([1, expect.stringContaining('This is a partial clone')]);
});
