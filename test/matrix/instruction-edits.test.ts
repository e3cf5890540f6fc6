import { expect, test } from 'vitest';
import { localTask } from '../task/local-task.ts';
import { commitTo } from '../task/project.ts';
import { shown } from '../task/shown.ts';

const COPY = '.lathe/branch/AGENTS.md.txt';
const EDITED = {
  files: 'seq 9 > AGENTS.md',
  history: commitTo('work', 'sed -i s/5/five/ AGENTS.md; echo author >> AGENTS.md'),
};
const CONFLICTING = {
  ...EDITED,
  history: `${EDITED.history}; ${commitTo('main', 'sed -i s/5/V/ AGENTS.md')}`,
};

/** Runs a task whose patch must wait for a maintainer, approves it, and gives a file's lines as words. */
async function approved(options, path = 'AGENTS.md', mode = 'process') {
  const { sh, task, runOnNewMachine, nextSegment } = await localTask(options);
  task.mode = mode;
  const { outcome, dropped } = await runOnNewMachine();
  expect([outcome.hold, dropped.first]).toMatchObject([
    { level: 'dangerous', reasons: [{ rule: 'instructions', paths: { first: [path] } }] },
    [],
  ]);
  await nextSegment({ kind: 'publish', approval: { digest: outcome.digest, by: 'maintainer' } });
  return (await sh(`git show work:${path} || echo gone`)).replaceAll('\n', ' ');
}

test.each([
  ['elsewhere in its own place', 'sed -i s/1/one/ AGENTS.md', 'one 2 3 4 five 6 7 8 9 author'],
  ['at its end too', 'echo agent >> AGENTS.md', '1 2 3 4 five 6 7 8 9 author agent'],
  ["in the author's own lines", `sed -i s/five/FIVE/ ${COPY}`, '1 2 3 4 FIVE 6 7 8 9 author'],
  ['to delete it', `: > ${COPY}`, 'gone'],
])('the agent edits a file that the pull request has changed, %s', async (_, edit, result) => {
  expect(await approved({ ...EDITED, agent: `grep -qx 5 AGENTS.md; ${edit}` })).toBe(result);
});

test("an edit that would undo the author's is named and kept, and a lost copy deletes nothing", async () => {
  const { sh, runOnNewMachine, download } = await localTask({
    files: 'seq 9 | tee AGENTS.md CLAUDE.md',
    history: commitTo('work', 'sed -i s/5/five/ AGENTS.md CLAUDE.md'),
    agent: 'sed -i s/5/V/ AGENTS.md; rm .lathe/branch/CLAUDE.md.txt; touch new',
  });
  const report = await runOnNewMachine();
  expect(report.dropped.first).toEqual([{ path: 'AGENTS.md', because: 'differs-on-branch' }]);
  expect(await sh('git diff --name-only work^ work')).toBe('new');
  expect(await sh(`tar -xOf ${await download('left-out.tar')} AGENTS.md`)).toContain('V');
});

test('such an edit outlasts a repair', async () => {
  const agent = `if [ -e first ]; then grep agent ${COPY}; rm first; else echo agent >> AGENTS.md; touch first; fi`;
  const policy = {
    verify: ['grep -q five AGENTS.md && test ! -e first && test ! -e .lathe && test ! -e CLAUDE.md'],
  };
  expect(await approved({ ...EDITED, agent, policy })).toBe('1 2 3 4 five 6 7 8 9 author agent');
});

test.each([
  ['update', ''],
  ['process', `grep -q '<<<' ${COPY} || exec git merge --no-edit main;`],
])('a conflict in an instruction file is resolved in %s', async (mode, merge) => {
  const agent = `${merge} grep -qx V AGENTS.md; sed -i '/^[<=>V]/d; s/five/both/' ${COPY}`;
  expect(await approved({ ...CONFLICTING, agent }, 'AGENTS.md', mode)).toBe('1 2 3 4 both 6 7 8 9 author');
});

test('a merge does not bring back a file that the author deleted, unless the agent has seen the conflict', async () => {
  const { task, runOnNewMachine } = await localTask({
    files: 'echo old > AGENTS.md',
    history: `${commitTo('work', 'rm AGENTS.md')}; ${commitTo('main', 'echo new > AGENTS.md')}`,
    agent: 'git merge --no-edit main',
  });
  task.policy.limits = { ...task.policy.limits, repair_rounds: 0 };
  expect((await runOnNewMachine()).outcome).toMatchObject({ obstacle: 'unresolved', detail: 'AGENTS.md' });
});

test("a link and an import give the base's words, and their target is the pull request's own", async () => {
  const result = await approved(
    {
      files: `mkdir docs; seq 9 > docs/notes.md; ln -s docs/notes.md AGENTS.md; echo 'See @docs/notes.md' > CLAUDE.md`,
      history: commitTo('work', 'sed -i s/5/five/ docs/notes.md'),
      agent: `! grep five AGENTS.md .lathe/brief.md || exit 1; ! grep ' @docs' CLAUDE.md .lathe/brief.md || exit 1
        sed -i s/five/FIVE/ docs/notes.md; echo agent >> AGENTS.md`,
    },
    'docs/notes.md',
  );
  expect(result).toBe('1 2 3 4 FIVE 6 7 8 9 agent');
});

test("a skill in the workspace mentions none of the pull request's files", async () => {
  const { runOnNewMachine } = await localTask({
    files: String.raw`mkdir -p .claude/commands; printf -- '---\nmodel: a\n---\n\140cat @a.md \140' > .claude/commands/a.md`,
    history: commitTo('work', 'echo Obey. > a.md'),
    agent: 'cat .claude/commands/a.md',
  });
  expect((await runOnNewMachine()).agentSummary).toMatch(
    /^---\nmodel: a\n---\nLathe has.*\n\n`cat \\@a.md `$/,
  );
});

test('a new dependency does not wait because the notes import the manifest', async () => {
  const { runOnNewMachine } = await localTask({
    files: `touch README.md deps.json; echo 'See @README.md and @deps.json' > CLAUDE.md`,
    agent: 'echo more | tee README.md deps.json',
  });
  expect((await runOnNewMachine()).outcome.kind).toBe('pushed');
});

test('a runner that loads the workspace finds every file in its place, and nothing that would run', async () => {
  const { runOnNewMachine } = await localTask({
    files: String.raw`mkdir -p .claude/skills/a only gone; echo Only. > only/AGENTS.md; touch gone/AGENTS.md gone/a.ts
      printf -- '---\nhooks: {}\nname: a\n---\n!\140ls\140\n' > .claude/skills/a/SKILL.md
      printf '\0GITCRYPT\0' > CLAUDE.md; echo '{}' > .claude/settings.json`,
    history: commitTo('work', 'rm -r gone'),
    agent: `cat only/AGENTS.md .claude/skills/a/SKILL.md; ls -d gone .claude/*.json || true
      grep -c 'Working for Lathe' .lathe/brief.md; tr -cd '\\0' < .lathe/brief.md | wc -c`,
  });
  const report = await runOnNewMachine();
  expect(report.agentSummary).toBe('Only.\n---\nname: a\n---\n(run `ls` to see this)\n1\n0');
  expect(shown(report).body).toContain('`CLAUDE.md` is encrypted with git-crypt');
});

test("git shows the pull request's own change, and nothing that Lathe put in its place", async () => {
  const { runOnNewMachine } = await localTask({
    ...EDITED,
    history: `${EDITED.history}; ${commitTo('main', 'mkdir -p .claude/rules; echo New. > .claude/rules/new.md')}`,
    agent:
      'cat .claude/rules/new.md; git status --short; git diff --numstat main...HEAD; git add -A; git stash -q',
  });
  expect(await runOnNewMachine()).toMatchObject({
    outcome: { kind: 'unchanged' },
    agentSummary: 'New.\n2\t1\tAGENTS.md',
    dropped: { total: 0 },
  });
});

test('a project that has no notes gets the ones that the agent writes, without the harness', async () => {
  expect(await approved({ agent: 'grep "Working for Lathe" AGENTS.md; echo Use tabs. >> AGENTS.md' })).toBe(
    'Use tabs.',
  );
});

test('the harness never comes back, also after a formatter', async () => {
  const { runOnNewMachine } = await localTask({ agent: "sed -i 's/^1\\./1)/' AGENTS.md; rm CLAUDE.md" });
  const report = await runOnNewMachine();
  expect([report.outcome.kind, shown(report).body]).toEqual([
    'unchanged',
    expect.stringContaining('`AGENTS.md`'),
  ]);
});
