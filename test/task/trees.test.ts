import { existsSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../sandbox/support.ts';
import { localTask } from './local-task.ts';
import { commitTo } from './project.ts';
import { shown } from './shown.ts';

const submoduleAt = (digit) => `git update-index --add --cacheinfo 160000,${digit.repeat(40)},lib`;
const pushedPaths = async (sh) => (await sh('git diff --name-only work^ work')).split('\n');

const ODD_FILES = String.raw`mkdir build becomes-file old lib; ${submoduleAt('1')}
printf '*.bat text eol=crlf\n*.id ident\nsecret.txt export-ignore\n' > .gitattributes
printf 'build/\n*.log\n' > .gitignore; echo tracked although ignored > build/tracked.js; git add -f build
printf 'one\r\ntwo\r\n' > crlf.txt; printf 'echo\r\n' > run.bat; echo '$Id$' > version.id; printf '\0\1\2\377' > image.bin
for name in secret.txt script.sh tool.sh becomes-folder becomes-file/inner doomed.txt case.txt; do echo $name > $name; done
chmod +x tool.sh; ln -s crlf.txt link; ln -s gone.md CLAUDE.md; seq 20 > old/name.txt`;

const EVERY_KIND_OF_EDIT = String.raw`
printf 'three\r\n' >> crlf.txt; printf 'no newline' > plain.txt; : > empty
printf '\0\377\376' >> image.bin; printf 'caf\351\n' > latin1.txt
chmod +x script.sh; chmod -x tool.sh
ln -sfn plain.txt link; ln -s nowhere dangling
rm becomes-folder; mkdir becomes-folder; echo x > becomes-folder/x
rm -r becomes-file; echo x > becomes-file
mkdir new; mv old/name.txt new/; rm doomed.txt; mv case.txt CASE.txt
for name in 'with space' 'ünï 語' '-dash' 'quote"s' 'back\slash' ':(glob)*' '$(id)' '...' "$(printf 'new\nline')" "$(printf 'caf\351')"; do echo odd > "./$name"; done
echo more >> build/tracked.js; echo junk > build/junk.js; echo junk > junk.log
echo wanted > wanted.log; git add -f wanted.log`;

test('the published tree is exactly the head plus the change, whatever kind of file it touched', async () => {
  const { sh, runOnNewMachine } = await localTask({
    files: ODD_FILES,
    history: commitTo(
      'work',
      `${submoduleAt('2')}; printf '[submodule "lib"]\\npath = lib\\nurl = ./gone\\n' > .gitmodules`,
    ),
    agent: EVERY_KIND_OF_EDIT,
  });
  expect((await runOnNewMachine()).outcome.kind).toBe('pushed');
  const byHand = await sh(`git checkout -q work^; ${EVERY_KIND_OF_EDIT}\ngit add -A; git write-tree`);
  expect(await sh('git rev-parse work^{tree}')).toBe(byHand);
});

test("the agent's own commits, branches and index tricks come to one commit of its files", async () => {
  const { sh, runOnNewMachine } = await localTask({
    agent: `git branch --show-current > branch
    git checkout -qb other; echo 1 > one; git add one; git commit -qm 'Fixes #1'
    git update-index --skip-worktree notes.txt; echo hidden > notes.txt
    mkdir nested locked; echo 2 > nested/two; git -C nested init -q; echo 3 > locked/three; chmod 000 locked/three locked
    rm -rf .git`,
  });
  await runOnNewMachine();
  expect(await pushedPaths(sh)).toEqual(['branch', 'locked/three', 'nested/two', 'notes.txt', 'one']);
  expect(await sh('git log --format="%an: %s" main..work; git show work:branch')).toBe(
    'Lathe: Add a note\nlathe-task/pr-1',
  );
  expect(await sh('git for-each-ref --format="%(refname:short)"')).toBe('lathe\nmain\nwork');
});

test("a file in a submodule's folder is named as left out, even if that was empty", async () => {
  const { runOnNewMachine } = await localTask({
    files: `mkdir lib; ${submoduleAt('1')}`,
    agent: 'echo x > lib/x',
  });
  expect((await runOnNewMachine()).dropped.first).toEqual([{ path: 'lib/x', because: 'in-submodule' }]);
});

test('paths that the base filters do not reach the agent, stay byte-identical, and edits to them are reported', async () => {
  const { sh, agentRuns, runOnNewMachine, archivedFiles } = await localTask({
    files: String.raw`printf '\357\273\277private/\r\n*.env\r\nCLAUDE.md\r\n!.mcp.json\r\n' > .latheignore
      echo Base guidance. > CLAUDE.md; mv notes.txt a.ts`,
    history: commitTo(
      'work',
      `echo Edited in the pull request. > CLAUDE.md; echo a.ts > .latheignore; ln -s /tmp .lathe
      mkdir -p private deep/.claude only/.codex src/hooks docs
      touch private/notes.txt prod.env .mcp.json deep/AGENTS.md deep/.claude/settings.json only/.codex/config.toml
      touch src/hooks/use.ts docs/agents.md`,
    ),
    agent: `find . -path ./.git -prune -o -type f -print | LC_ALL=C sort > "$HOME/seen"; mv "$HOME/seen" seen
      echo 2 | tee a.ts src/hooks/use.ts docs/agents.md CLAUDE.md prod.env only >/dev/null
      mkdir private; echo 2 > private/new.txt; truncate -s 101M private/bundle; rm AGENTS.md`,
  });
  const { title, body } = shown(await runOnNewMachine());

  expect(title).toBe('Pushed, not verified');
  expect((await sh('git show work:seen | cut -c3-')).split('\n')).toEqual([
    '.lathe/branch/deep/AGENTS.md.txt',
    ...['.lathe/brief.md', '.lathe/invocation.json', '.lathe/task.json', '.latheignore'],
    ...['AGENTS.md', 'CLAUDE.md', 'a.ts', 'docs/agents.md', 'src/hooks/use.ts'],
  ]);
  expect(agentRuns[0].prompt).toContain('Base guidance.');
  expect(agentRuns[0].prompt).not.toContain('Edited in the pull request');
  expect(await pushedPaths(sh)).toEqual(['a.ts', 'docs/agents.md', 'seen', 'src/hooks/use.ts']);
  for (const path of ['CLAUDE.md', 'prod.env', 'private/new.txt', 'private/bundle', 'only'])
    expect(body).toContain(`\`${path}\`: a filtered path`);
  expect((await archivedFiles()).filter((path) => /private|\.env$|CLAUDE/.test(path))).toEqual([]);
});

test.each(['bwrap', 'none'])(
  "git's hooks, filters and drivers from the pull request or the agent never run (sandbox: %s)",
  async (sandbox) => {
    const traps = await temporaryFolder();
    await chmod(traps, 0o777);
    const { sh, runOnNewMachine } = await localTask({
      variables: { LATHE_SANDBOX: sandbox },
      // While the agent has `armed` there, a trap only proves that it works.
      files: `printf '#!/bin/sh\\nif [ -e armed ]; then touch works; else touch ${traps}/sprung sprung; fi\\n' > trap
        chmod +x trap; echo '* filter=trap diff=trap merge=trap' > .gitattributes`,
      agent: `touch armed; mkdir nested; echo x > nested/x; git -C nested init -q; git -C nested add x
        git -C nested -c user.name=a -c user.email=a@localhost commit -qm x
        for config in .git/config nested/.git/config "$HOME/.gitconfig"; do
          for key in core.fsmonitor filter.trap.clean diff.trap.command merge.trap.driver; do git config -f "$config" $key "$PWD/trap"; done
        done
        mkdir -p .git/hooks; for hook in pre-commit post-index-change reference-transaction pre-push; do cp trap .git/hooks/$hook; done
        git status --ignore-submodules >/dev/null; rm armed .git/info/attributes`,
    });
    await runOnNewMachine();
    expect([await pushedPaths(sh), existsSync(join(traps, 'sprung'))]).toEqual([
      ['nested/x', 'works'],
      false,
    ]);
  },
);
