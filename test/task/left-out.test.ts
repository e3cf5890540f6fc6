import { expect, test } from 'vitest';
import { withoutCaches, withoutInstalled } from '../../lib/task/workspace/tool-files.ts';
import { localTask } from './local-task.ts';

const FILES = String.raw`printf '%s\n' build/ dist/ node_modules/ '.env*' '*.o' > .gitignore; echo private/ > .latheignore
  mkdir tools src data; echo '[1, 2]' > data/schema.json; echo 'let a: 1' > data/use.ts; echo 1 > local.cfg; seq 500 550 > tools/kept.sh
  seq 50 > tools/release.sh; echo 'echo v1' > tools/tag.sh; seq 100 150 > tools/lint.sh
  seq 200 250 > src/old.js; seq 300 350 > src/index.js; seq 400 450 > plan.txt`;

test("a file that moved into an ignored path is kept, but not one that was untracked, or a build's copy of a deleted one", async () => {
  const { sh, runOnNewMachine } = await localTask({
    files: FILES,
    agent: `mkdir tools/build dist private; cp src/* dist; rm src/old.js; mv plan.txt private
      mkdir data/dist; echo '[1,2]' > data/dist/schema.json; echo 'let a' > data/dist/use.js; rm data/schema.json
      git rm -q --cached local.cfg; echo local.cfg >> .gitignore
      cd tools; mv release.sh tag.sh build; mv lint.sh build/check.sh; cp kept.sh build; echo 1 >> build/check.sh
      for n in $(seq 600); do echo $n > build/$n.o; done
      echo edited >> build/release.sh; echo 'echo v2' > build/tag.sh`,
  });
  const { dropped } = await runOnNewMachine();
  expect((await sh('git diff --name-status --no-renames main work')).split('\n')).toEqual([
    'M\t.gitignore',
    ...['data/schema.json', 'local.cfg', 'src/old.js'].map((path) => `D\t${path}`),
    ...['check', 'release', 'tag'].map((name) => `A\ttools/build/${name}.sh`),
    ...['lint', 'release', 'tag'].map((name) => `D\ttools/${name}.sh`),
  ]);
  expect(await sh('git show work:tools/build/release.sh | tail -1')).toBe('edited');
  expect(dropped.first).toEqual([
    { path: 'private/plan.txt', because: 'filtered' },
    { path: 'plan.txt', because: 'moved-out' },
    { path: 'local.cfg', because: 'ignored' },
    { path: 'data/dist/schema.json', because: 'ignored' },
    { path: 'data/dist/use.js', because: 'ignored' },
    { path: 'dist/index.js', because: 'ignored' },
    { path: 'dist/old.js', because: 'ignored' },
    { path: 'tools/build/', because: 'ignored-too-large', files: 601 },
  ]);
});

test('ignored files are named though nothing else changed, and stay with the run, but not in the archive', async () => {
  const { sh, runOnNewMachine, download } = await localTask({
    files: `${FILES}; echo '{}' > data/package.json`,
    agent: `mkdir -p build node_modules/a; echo PORT=8123 > .env.example; touch node_modules/a/index.js node_modules/.yarn-integrity
      mkdir data/node_modules; touch data/node_modules/installed.js
      echo own > build/notes.md
      for n in $(seq 600); do echo $n > build/$n.js; done; for n in $(seq 40); do echo $n > src/$n.o; done`,
  });
  const { outcome, dropped, archival } = await runOnNewMachine();
  expect([outcome.kind, archival.downloads]).toEqual(['unchanged', ['left-out.tar']]);
  expect(dropped.first).toEqual([
    { path: '.env.example', because: 'ignored' },
    { path: '*.o', because: 'ignored', files: 40 },
    { path: 'build/', because: 'ignored-too-large', files: 601 },
  ]);
  expect(await sh(`tar -xOf ${await download('left-out.tar')} .env.example build/notes.md`)).toBe(
    'PORT=8123\nown',
  );
  expect(await sh('git log --patch lathe')).not.toContain('PORT=8123');
});

test('a round of repair finds the ignored files again, and may add one to the patch', async () => {
  const { sh, runOnNewMachine, download } = await localTask({
    files: FILES,
    policy: { verify: ['test ! -e wanted || test -e .env.example'] },
    agent: `if [ -e wanted ]; then git add -f .env.example; else touch wanted; mkdir private; echo A= | tee .env.example .env private/.env; fi`,
  });
  const { dropped, repairs } = await runOnNewMachine();
  expect([repairs.rounds, await sh('git show work:.env.example')]).toEqual([1, 'A=']);
  expect(dropped.first).toEqual([
    { path: '.env', because: 'ignored' },
    { path: 'private/.env', because: 'filtered' },
  ]);
  expect(await sh(`tar -xOf ${await download('left-out.tar')} .env private/.env`)).toBe('A=\nA=');
});

test("the agent's own files among leftovers are named and kept, over a repair too, but not setup's or a tool's", async () => {
  const { sh, runOnNewMachine, download } = await localTask({
    files: `${FILES}; echo '{}' > package.json`,
    policy: {
      setup: ['mkdir -p gen dist node_modules/a; touch gen/edited.js node_modules/a/index.js; cp src/* dist'],
      verify: ['test ! -e wanted || test -e repaired'],
    },
    agent: `if [ -e wanted ]; then test ! -s node_modules/a/index.js; test ! -e build; exec touch repaired; fi
      mkdir -p build .nyc_output coverage/tmp data/node_modules; touch wanted coverage/tmp/1.json
      echo own | tee coverage/report.js gen/edited.js node_modules/a/index.js build/stamp
      seq 600 | sed 's|.*|build/&.o|' | xargs touch
      mv plan.txt data/node_modules; mv tools/lint.sh .nyc_output; mv src/old.js dist`,
  });
  const { dropped, repairs } = await runOnNewMachine();
  expect(repairs.rounds).toBe(1);
  expect(Object.fromEntries(dropped.first.map(({ path, because }) => [path, because]))).toEqual({
    ...{ 'coverage/report.js': 'ignored', 'gen/edited.js': 'ignored', 'dist/old.js': 'ignored' },
    ...{ 'node_modules/a/index.js': 'in-packages', 'build/': 'ignored-too-large' },
  });
  const own = 'coverage/report.js gen/edited.js node_modules/a/index.js build/stamp';
  expect(await sh(`tar -xOf ${await download('left-out.tar')} ${own}`)).toBe('own\nown\nown\nown');
  expect((await sh('git diff --name-only --no-renames --diff-filter=A main work')).split('\n')).toEqual([
    ...['.nyc_output/lint.sh', 'data/node_modules/plan.txt', 'repaired', 'wanted'],
  ]);
});

test.each([
  ['npm, in a workspace', ['node_modules/.package-lock.json', 'packages/a/node_modules/b/index.js']],
  ['pnpm, with links alone', ['node_modules/.pnpm-workspace-state-v1.json', 'packages/a/node_modules/b']],
  ['pip', ['env/lib/site-packages/b-1.dist-info/RECORD', 'env/lib/site-packages/b.py']],
  ['a tool that leaves no record', Array.from({ length: 101 }, (_, i) => `node_modules/b/${i}.js`)],
])("what is installed by %s is not the agent's", (_, installed) => {
  expect(withoutInstalled([...installed, 'dist/a.js'], ['packages/a/package.json'])).toEqual(['dist/a.js']);
});

test("an install in one project says nothing of another's folder of packages", () => {
  const fixture = 'web-test/node_modules/b/index.js';
  expect(
    withoutInstalled(['web/node_modules/.package-lock.json', fixture], ['web-test/package.json']),
  ).toEqual([fixture]);
});

test("a fixture's folder of packages is the agent's own, even beside an install", () => {
  const fixture = 'test/app/node_modules/b/index.js';
  expect(withoutInstalled(['node_modules/.package-lock.json', fixture], ['package.json'])).toEqual([fixture]);
});

test("a page in coverage/ is the agent's own, unless a report was written there", () => {
  const pages = ['coverage/index.html', 'coverage/base.css'];
  expect(withoutCaches(pages)).toEqual(pages);
  expect(withoutCaches([...pages, 'coverage/block-navigation.js', 'coverage/a.js'])).toEqual([
    'coverage/a.js',
  ]);
});
