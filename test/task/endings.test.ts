import { expect, test } from 'vitest';
import { localTask, result } from './local-task.ts';
import { shown } from './shown.ts';

// In halves, so that this file holds no token.
const TOKEN = `"$(printf '%s%s' ghp_ Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St)"`;

test.each([
  ['fails', `echo bad token ${TOKEN} >&2; exit 3`, 'agent-failed', 'bad token [redacted]'],
  ['gives up', result({ status: 'gave_up', summary: 'No way.' }), 'gave-up', 'No way.'],
  ['asks', result({ status: 'needs_input', question: 'Tabs?', choices: ['yes'] }), 'needs-input', '> Tabs?'],
  ['reaches a limit', 'head -c 5000000 /dev/zero > /tmp/huge', 'limit-hit', 'a larger file'],
])(
  'when an agent %s, that is reported, and its work is archived and not pushed',
  async (_, end, kind, words) => {
    const { sh, agentRuns, runOnNewMachine, summary, archived } = await localTask({
      agent: `echo half > half; ${end}`,
      variables: { LATHE_SANDBOX_FILE_MB: '2' },
    });
    expect(shown(await runOnNewMachine()).body).toContain(words);
    expect([(await summary()).outcome.kind, await archived('exported-files/half')]).toEqual([kind, 'half']);
    expect([agentRuns.length, await sh('git rev-list --count main..work')]).toEqual([1, '0']);
  },
);

test('a path that git forbids ends the run with an error, which is archived', async () => {
  const { runOnNewMachine, summary } = await localTask({ agent: 'mkdir .GIT; echo x > .GIT/config' });
  expect(shown(await runOnNewMachine()).body).toContain('could not read');
  expect((await summary()).outcome.kind).toBe('error');
});

test.each([
  ['a missing tool', { policy: { setup: ['no-such-installer get'] } }, 'The sandbox lacks no-such-installer'],
  [
    'a .latheignore in UTF-16',
    { files: String.raw`printf '\377\376a\0\n\0' > .latheignore` },
    '.latheignore on the base branch is not UTF-8',
  ],
])('%s stops the run with its cause, before any agent starts', async (_, project, cause) => {
  const { agentRuns, runOnNewMachine } = await localTask({
    ...project,
    ports: { givesUpOn: () => true },
  });
  expect(shown(await runOnNewMachine()).body).toMatch(cause);
  expect(agentRuns).toEqual([]);
});

test("a patch over the size limit is handed over whole, and the repository's own files do not count", async () => {
  const big = { files: 'head -c 1200000 /dev/urandom > big.bin', variables: { LATHE_MAX_PATCH_MB: '1' } };
  expect((await (await localTask(big)).runOnNewMachine()).outcome.kind).toBe('pushed');

  const { sh, runOnNewMachine, apply } = await localTask({
    ...big,
    agent: 'head -c 1200000 /dev/urandom > new.bin; cksum < new.bin > sum',
  });
  const report = await runOnNewMachine();
  expect(shown(report).body).toContain('LATHE_MAX_PATCH_MB');
  await apply(report);
  expect(await sh('git rev-list --count main..work; cksum < new.bin | cmp - sum && echo whole')).toBe(
    '0\nwhole',
  );
});

test('beside a file that is too large to keep, the rest of the work is handed over', async () => {
  const { sh, runOnNewMachine, apply } = await localTask({ agent: 'echo x > x; truncate -s 101M core' });
  const report = await runOnNewMachine();
  expect(shown(report)).toMatchObject({
    title: 'Not pushed: the patch is ready to apply',
    body: expect.stringContaining('`core`: too large to keep'),
  });
  await apply(report);
  expect(await sh('cat x')).toBe('x');
});

test("a fork's patch is checked and handed over, with a warning of its risks and no copy of its source", async () => {
  const { sh, task, runOnNewMachine, archivedFiles } = await localTask({
    agent: `echo bug > broken; ln -s /etc out; ${result({ summary: 'All tests pass.' })}`,
    policy: { verify: ['! grep . broken'], limits: { timeout_minutes: 5, repair_rounds: 0 } },
  });
  task.source.isFork = true;
  const { title, body, conclusion } = shown(await runOnNewMachine());
  expect([title, conclusion]).toEqual(['Not pushed: verification failed', 'failure']);
  expect(body).toMatch(
    /Read the patch before you apply it[\s\S]*leaves the repository[\s\S]*\nbug\n[\s\S]*git fetch/,
  );
  expect((await archivedFiles()).filter((path) => path.startsWith('source/'))).toEqual([]);
  expect(await sh('git rev-list --count main..work')).toBe('0');
});
