import { expect, test } from 'vitest';
import { commitTo } from './project.ts';
import { publisherOf } from './publisher.ts';
import { shown } from './shown.ts';

const HELD = 'The patch is waiting for approval';
const OWNERS = 'echo "* @writer" > CODEOWNERS';
const numbered = (name) => `for n in 1 2 3 4 5; do echo ${name} $n > ${name}-$n; done`;
const submoduleAt = (digit) => `git update-index --add --cacheinfo 160000,${digit.repeat(40)},lib`;

test('a dangerous patch is held whole, with every reason, and is not pushed', async () => {
  const { remote, publish, heldDiff } = await publisherOf(
    `echo x > .latheignore; ${submoduleAt('2')}; ln -s ../../etc/passwd out; rm file-*; echo harmless > harmless`,
    { files: `${numbered('file')}; mkdir lib; ${submoduleAt('1')}` },
  );
  const outcome = await publish();
  const { title, body } = shown({ outcome });
  expect([title, outcome.hold.level, remote.pushes]).toEqual([HELD, 'dangerous', []]);
  for (const reason of [
    'protected path:\n- `.latheignore`',
    'submodule:\n- `lib`',
    'leaves the repository:\n- `out`',
    'deletes many files:\n- `file-1`',
  ])
    expect(body).toContain(reason);
  expect((await heldDiff()).onGitHub).toContain('+harmless');
});

test('moving many files is no mass deletion', async () => {
  const { publish } = await publisherOf('mkdir new; mv file-* new', { files: numbered('file') });
  expect((await publish()).kind).toBe('pushed');
});

test('on a head that has moved, the patch is gated again', async () => {
  const { sh, publish } = await publisherOf('rm mine-*', {
    files: `${numbered('mine')}; ${numbered('yours')}`,
  });
  await sh(commitTo('work', 'rm yours-*'));
  expect((await publish()).hold.reasons).toMatchObject([{ rule: 'mass-deletion' }]);
});

test('an approval outlasts a push to another file, but not one to a file of the patch', async () => {
  const { sh, remote, publish, approve } = await publisherOf('sed -i s/7/SEVEN/ a.txt', {
    files: 'seq 7 > a.txt',
    policy: { protected_paths: ['a.txt'] },
  });
  const first = await publish();
  await sh(commitTo('work', 'sed -i s/1/ONE/ a.txt'));
  const second = await approve(first);
  expect([first.kind, second.kind, remote.pushes]).toEqual(['held', 'held', []]);

  await sh(commitTo('work', 'touch other'));
  expect((await approve(second)).kind).toBe('pushed');
  expect(await sh('git show work:a.txt | xargs')).toBe('ONE 2 3 4 5 6 SEVEN');
});

test('characters that GitHub would not draw are named in the diff, and a NUL byte hides no file', async () => {
  const { publish, heldDiff } = await publisherOf(
    String.raw`printf '* @a\342\200\256b\n# \0\n' > CODEOWNERS`,
  );
  await publish();
  expect((await heldDiff()).onGitHub).toContain('+* @a<U+202E>b\n+# <U+0000>');
});

test('of a long patch, GitHub is given what caused the hold and a list of the rest', async () => {
  const { publish, heldDiff } = await publisherOf(`${OWNERS}; seq 20000 > 0-numbers; echo .env > .gitignore`);
  expect((await publish()).hold.shown).toBe('in-part');
  const { whole, onGitHub } = await heldDiff();
  expect(onGitHub).toMatch(/\+\* @writer\n\nNot shown here: 2 file\(s\)\n {2}\.gitignore\n {2}0-numbers$/);
  expect(whole).toContain('\n+20000\n');
});

test('a patch that leaves its plan is held for the files outside it, for any writer to approve', async () => {
  const { task, publish } = await publisherOf('mkdir tests; touch a.txt tests/a tests.txt');
  task.plan = { files: [{ path: 'a.txt' }, { path: 'tests/' }] };
  const outcome = await publish();
  expect(outcome.hold.level).toBe('controlled');
  expect(shown({ outcome }).body).toContain('It changes files outside the plan:\n- `tests.txt`\n\n');
});
