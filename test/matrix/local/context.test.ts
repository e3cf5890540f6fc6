import { expect, test } from 'vitest';
import { Machine, simulators } from '../../local/support/machine.ts';
import { ANSWER, block } from '../../scenarios/support/conversation.ts';

const stage = simulators();

test('a pull request comes with its threads, logs and issue, and with files for what is too long', async () => {
  const { repository } = await stage.issue({ body: `The count is off. ${'word '.repeat(12_000)}THE END` });
  const pr = await stage.pullRequest({ repository, body: 'Fixes #1' });
  await pr.pull.commentInline('maintainer', { path: 'feature.txt', line: 1, body: 'Name it better.' });
  const sha = await pr.pull.headSha();
  await repository.addJob({ sha, workflow: 'CI', name: 'test', conclusion: 'failure', log: 'FAIL sum' });
  const machine = await Machine.withClone(stage, repository);
  stage.model.script([{ ...ANSWER, expect: ['Name it better.', 'FAIL sum', 'The count is off.'] }]);

  const { stdout, stderr } = await machine.task("grep -o 'THE END' .lathe/context/issue-1.md > end", 'pr 2');

  expect(await pr.text('end')).toBe('THE END\n');
  expect(stdout + stderr).toMatch(/Given to the agent: issue #1.*60 kB.*Not given.*checks: read/s);
});

test('a direct task gets the issue that it names, or says why not', async () => {
  const { repository } = await stage.issue({ body: 'The count is off.' });
  const machine = await Machine.withClone(stage, repository);
  const mend = (env) => machine.run('lathe task "Mend #1. $JOB"', { JOB: `\n${block('true')}`, ...env });
  stage.model.script([
    { ...ANSWER, expect: ['The count is off.'] },
    { ...ANSWER, expect: ['What you were not given'] },
  ]);
  expect(await mend()).toMatchObject({ exitCode: 0 });
  await machine.sh(`git remote set-url origin '${repository.gitDir}'`);
  const { stdout, stderr } = await mend();
  expect(stdout + stderr).toContain(
    'Not given to the agent: what the request refers to on GitHub (origin is not a',
  );
});
