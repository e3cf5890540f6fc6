import { expect, test } from 'vitest';
import { FIXTURES } from '../../../lib/features/eval/fixtures/fixture.ts';
import { IN_LFS, lfsRepository, oidOf, pointerTo, submodules } from '../../content/support.ts';
import { commit } from '../../local/support/evals.ts';
import { branchIn, Machine, simulators } from '../../local/support/machine.ts';
import { fixture } from '../../scenarios/support/fixtures.ts';

const stage = simulators();

const fileOf = (content) => `.git/lfs/objects/${oidOf(content).replace(/^(..)(..)/, '$1/$2/$&')}`;

test.each(['', '--no-sandbox'])(
  'a task gets what the clone has, and leaves new Git LFS content there %s',
  async (flag) => {
    const machine = await Machine.withRepository(stage, {
      files: { '.gitattributes': IN_LFS, 'here.bin': pointerTo('here'), 'absent.bin': pointerTo('absent') },
      policy: 'verify: ["grep -q library lib/lib.txt && grep -q here here.bin"]',
    });
    await machine.write({ [fileOf('here')]: 'here', '../lib/lib.txt': 'library\n' });
    await machine.sh(`(cd ../lib; git init -q; git add .; git commit -qm first)
    git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib; rm -rf ../lib`);

    const { stdout } = await machine.task(
      'git status --short > ~/s; cat ~/s lib/lib.txt here.bin > new.bin',
      flag,
    );

    expect(stdout).toContain(', verified');
    expect(stdout).toContain('absent.bin was only a Git LFS pointer');
    expect(await machine.sh(`git show ${branchIn(stdout)}:new.bin`)).toBe(pointerTo('library\nhere').trim());
    expect(await machine.read(fileOf('library\nhere'))).toBe('library\nhere');
  },
);

test("a task fetches a submodule that the default branch names with the user's own git, and no other", async () => {
  const machine = await Machine.withRepository(stage);
  await machine.write({ '../lib/lib.txt': 'library\n' });
  const add = (name) => `git config -f .gitmodules submodule.${name}.path ${name}; mkdir ${name}
    git config -f .gitmodules submodule.${name}.url git@git.invalid:${name}; git add .gitmodules
    git update-index --add --cacheinfo "160000,$(git -C ../lib rev-parse HEAD),${name}"; git commit -qm ${name}`;
  await machine.sh(`(cd ../lib; git init -q; git add .; git commit -qm first); ln -s lib ../other
    git config --global "url.$HOME/.insteadOf" git@git.invalid:; git config --global protocol.file.allow always
    ${add('lib')}; git checkout -qb theirs; ${add('other')}`);

  const { stdout } = await machine.task('ls */lib.txt > seen');

  expect(await machine.sh(`git show ${branchIn(stdout)}:seen`)).toBe('lib/lib.txt');
  expect(stdout).toContain('other was an empty submodule');
});

test('a pull request gets its content from GitHub, and new content is uploaded', async () => {
  const lib = await stage.repository({ private: false, files: { 'lib.txt': 'library\n' } });
  const repository = await lfsRepository(stage, { 'a.bin': 'a' }, { files: await submodules({ lib }) });
  const pr = await stage.pullRequest({ repository });
  const machine = await Machine.withClone(stage, repository);

  await machine.task('cat lib/lib.txt a.bin > new.bin', 'pr 1');

  expect(await pr.text('new.bin')).toBe(pointerTo('library\na'));
  expect(String(repository.lfsObjects.get(oidOf('library\na')))).toBe('library\na');
});

test("an eval's trials and hidden tests have Git LFS content", async () => {
  const machine = await Machine.withRepository(stage);
  await machine.write({ [fileOf('answer is 42\n')]: 'answer is 42\n' });
  await commit(machine, {
    ...fixture('large', { script: 'cp answer.bin out.bin', checks: ['cmp out.bin wanted.txt'] }),
    [`${FIXTURES}/large/seed/.gitattributes`]: IN_LFS,
    [`${FIXTURES}/large/seed/answer.bin`]: pointerTo('answer is 42\n'),
  });
  expect(await machine.sh('lathe eval run large --candidate-ref lathe --mode process --trials 1')).toMatch(
    /large .*1\/1/,
  );
});
