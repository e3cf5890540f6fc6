import { expect, test } from 'vitest';
import { job, Machine, simulators } from './support/machine.ts';
import { CTRL_D } from './support/terminal.ts';

const stage = simulators();
const fresh = (options = {}) => Machine.withRepository(stage, { ...options, init: false });
const STATE = 'git for-each-ref; git worktree list; cat .git/info/exclude .git/config; ls -A . lathe';

test('an empty folder becomes a bare repository with main/, lathe/ and lathe-worktrees/', async () => {
  const machine = await Machine.empty(stage);

  await machine.sh('mkdir myapp');
  await machine.in('myapp').sh('lathe init');

  expect(await machine.sh('ls -A myapp')).toBe('.git\nlathe\nlathe-worktrees\nmain');
  const facts = 'git config core.bare; git -C main branch --show-current; git -C lathe branch --show-current';
  expect(await machine.sh(`cd myapp; ${facts}; git -C main status -s; git -C lathe status -s`)).toBe(
    'true\nmain\nlathe',
  );
  expect((await machine.read('myapp/main/.latheignore')).split('\n').slice(1, -1)).toEqual([
    ...['.lathe/', '/workflow/', '/hooks/', '/plan_template.html'],
  ]);
  expect(await machine.sh('ls myapp/lathe/.lathe/harness')).toBe('harness\ntask');

  for (const folder of ['myapp', 'myapp/main', 'myapp/lathe']) {
    const output = await machine.in(folder).sh('lathe task "$JOB"', { JOB: job('touch new') });
    expect(output).toMatch(/^Committed .*new {2}added/s);
  }
});

test('an existing repository keeps every tracked file, and a second init changes nothing', async () => {
  const machine = await fresh({ files: { '.gitignore': '*.log', 'CLAUDE.md': 'Mine.' } });
  await machine.write({ 'a.txt': 'edited\n', '.git/info/exclude': '# mine\r\nscratch' });
  const before = await machine.belongings();

  const output = await machine.in('src').sh('lathe init');

  expect(output).not.toMatch(/skill/);
  expect(await machine.belongings()).toBe(before);
  expect(await machine.read('.git/info/exclude')).toBe(
    '# mine\r\nscratch\r\n/lathe/\r\n/lathe-worktrees/\r\n',
  );
  expect(await machine.sh('git -C lathe branch --show-current; ls -A lathe-worktrees')).toBe('lathe');
  await machine.write({ 'lathe/.lathe/config.json': '{}' });
  const state = await machine.sh(STATE);
  for (const folder of ['.', 'lathe']) await machine.in(folder).sh('lathe init');
  expect([await machine.sh(STATE), await machine.read('lathe/.lathe/config.json')]).toEqual([state, '{}']);
});

test("a second clone adopts origin's lathe, and checks out no source snapshot", async () => {
  const { repository } = await stage.pullRequest();
  const first = await Machine.withClone(stage, repository);
  const { path, files } = await first.archive((await first.task('touch new', 'pr 1')).stdout);
  const second = await Machine.withClone(stage, repository, { init: false });

  expect(await second.sh('lathe init')).toContain('taken from origin');

  expect(await second.sh('git rev-parse lathe')).toBe(await repository.head('lathe'));
  expect(files).toContain('source/final/new');
  const checkedOut = (await second.sh(`ls lathe/${path}; git -C lathe status -s`)).split('\n');
  expect(checkedOut).toContain('summary.json');
  expect(checkedOut).not.toContain('source');
  // The user's own checkout stays whole.
  expect(await second.sh('git config core.sparseCheckout || ls a.txt')).toBe('a.txt');
});

test.each(
  [
    ['1\r', '?? .claude/skills/lathe-cli/SKILL.md\n?? .claude/skills/learn/SKILL.md'],
    ['what?\r', '?? .codex/skills/lathe-cli/SKILL.md', '２\r'],
    ['3\r', ''],
    ['\r', ''],
    [CTRL_D, ''],
  ].map(([keys, added, more]) => ({ keys, added, more })),
)('on a terminal, $keys adds "$added" and nothing else', async ({ keys, added, more }) => {
  const machine = await fresh({ files: { '.claude/settings.json': '{}' } });
  const terminal = machine.terminal('lathe init');

  for (const typed of [keys, more].filter(Boolean)) {
    await terminal.answers('1, 2 or 3', typed);
  }

  expect(await terminal.exitCode).toBe(0);
  expect(await machine.sh('git status -s -uall')).toBe(added);
  if (!added) return;
  expect(await machine.read(added.slice(3).split('\n')[0])).toMatch(/^---\nname: lathe-cli\n/);
  const again = machine.terminal('lathe init');
  expect([await again.exitCode, again.text().includes('skill')]).toEqual([0, false]);
});

test.each([
  ['git branch lathe', /branch lathe has no \.lathe folder/],
  ['git branch lathe/mine', /beside lathe\/mine/],
  ['mkdir lathe; touch lathe/mine', /needs the name lathe/],
  ['touch lathe', /needs the name lathe/],
  ['touch lathe-worktrees', /needs the name lathe-worktrees/],
  ['mkdir lathe-worktrees; touch lathe-worktrees/é; git add .', /needs the name lathe-worktrees/],
  [
    'mkdir .github; echo "nope: 1" > .github/lathe.yml; git add .; git commit -qm p',
    /lathe\.yml on trunk, line 1/,
  ],
])('after `%s`, init refuses and changes nothing', async (line, cause) => {
  const machine = await fresh();
  await machine.sh(line);
  const state = () => machine.sh('git for-each-ref; cat .git/info/exclude .git/config; ls -A');
  const before = await state();

  expect(await machine.refusal('lathe init')).toMatch(cause);

  expect(await state()).toBe(before);
});

test('a folder with files and no repository is left alone', async () => {
  const machine = await Machine.empty(stage);
  await machine.write({ 'notes.txt': '' });

  expect(await machine.refusal('lathe init')).toMatch(
    /neither empty nor in a git repository\. Run `git init`/,
  );

  expect(await machine.sh('ls -A')).toBe('notes.txt');
});
