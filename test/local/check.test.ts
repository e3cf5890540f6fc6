import { expect, test } from 'vitest';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();

test('check runs the uncommitted tree with its uncommitted policy, and leaves the repository as it is', async () => {
  const files = { '.gitignore': 'ignored\n', 'gone.txt': 'x' };
  const machine = await Machine.withRepository(stage, { files, policy: 'verify: ["false"]', init: false });
  const line =
    'grep -q edited a.txt && test -f new.txt -a ! -e ignored -a ! -e gone.txt && echo ok 1 - files';
  await machine.write({
    ...{ 'a.txt': 'edited\n', 'new.txt': '', ignored: '' },
    '.github/lathe.yml': `verify:\n  - echo 1..1; ${line}\n`,
  });
  const everything = () => machine.sh('rm -f gone.txt; find . -type f -exec cksum {} + | sort');
  const before = await everything();

  const { exitCode, stdout } = await machine.in('src').run('lathe check');

  expect(stdout).toContain(`Checks, from .github/lathe.yml\n  echo 1..1; ${line}   test\n`);
  expect([exitCode, stdout.split('\n').at(-1)]).toEqual([0, 'Verified. 1 test ran.']);
  expect(await everything()).toBe(before);
  expect(stage.model.requests).toEqual([]);
});
