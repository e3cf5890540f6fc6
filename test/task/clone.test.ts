import { expect, test } from 'vitest';
import { localTask } from './local-task.ts';
import { commitTo } from './project.ts';

const LOOK =
  'git describe --tags --dirty; git log --format=%s; git diff --name-only main...HEAD; git status --short';

test("the agent's git shows the branch as a developer's does, and setup and the checks have tags and the base", async () => {
  const { sh, runOnNewMachine } = await localTask({
    files:
      "mkdir .claude; echo {} > .claude/settings.json; echo '*.bat eol=crlf' > .gitattributes; echo a > a.bat",
    history: `git tag -a v1.0 -m Release
      ${commitTo('work', 'touch ours; echo hooks > .claude/settings.json')}; ${commitTo('main', 'touch theirs')}`,
    policy: {
      setup: ['git describe --tags --abbrev=0 > version'],
      verify: ['grep v1.0 version && git diff --name-only origin/main...HEAD | grep ours'],
    },
    agent: `seen=$(${LOOK})
      echo b >> notes.txt; git stash -q; git fetch -q origin main; git checkout -q main; git checkout -q -; git stash pop -q
      git blame -s notes.txt | grep -q start; test ! -e .claude/settings.json
      echo "$seen" > seen; printf 'b\\r\\n' >> a.bat; test "$(wc -c < a.bat)" = 6`,
  });
  const expected = await sh(`git checkout -q work; ${LOOK}; git checkout -q main`);
  const { verification, files, dropped } = await runOnNewMachine();
  expect([verification?.status, files.total, dropped.total]).toEqual(['passed', 3, 0]);
  expect([await sh('git show work:seen'), await sh('git show work:a.bat')]).toEqual([expected, 'a\nb']);
});
