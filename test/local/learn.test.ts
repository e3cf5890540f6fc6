import { expect, test } from 'vitest';
import { SKILLS } from '../../lib/task/harness/defaults.ts';
import { DONE, LESSON, manifest, proposal, skillPulls } from '../scenarios/support/skills.ts';
import { CODEX, learn } from './support/learning.ts';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();
const LONG = 240_000;

test(
  'with no remote, local runs become a skill on a branch, and `lathe skills` shows its use and ledger',
  async () => {
    const machine = await Machine.withRepository(stage);
    expect(await machine.refusal('lathe learn')).toMatch(/No local run is left to learn from/);
    const { stderr } = await machine.task(`echo ${LESSON}`, '', { AUTOHARNESS_REFLECT_EVERY_N: '1' });
    expect(stderr).toContain('`lathe learn` looks for skills');

    const { exitCode, stdout } = await learn(machine, [proposal('seed-first')]);

    expect([exitCode, stdout]).toEqual([
      0,
      expect.stringMatching(/^Proposed a change to the skills\n {2}create seed-first/),
    ]);
    expect(await machine.refusal('lathe learn')).toMatch(/No local run is left/);
    await machine.sh(/git -C lathe merge .*/.exec(stdout)[0].replace('merge', 'merge --no-edit'));
    stage.model.script([{ shell: 'cat .agents/skills/seed-first/SKILL.md; touch new' }, DONE, DONE]);
    for (const words of ['Add a file', 'Do nothing']) await machine.sh(`lathe task '${words}'`, CODEX);
    expect(JSON.parse(await machine.sh('lathe skills list --json'))).toMatchObject([
      {
        ...{ name: 'seed-first', state: 'probation', category: 'testing', verdict: 'unproven' },
        use: { offered: 2, loads: 1, views: 0, updates: 0 },
        outcomes: { with: { runs: 1, succeeded: 1 }, without: { runs: 1, succeeded: 0 } },
      },
    ]);
    expect(await machine.sh('lathe skills list', { AUTOHARNESS_MATURITY_PROJECT: '2' })).toMatch(
      /^seed-first +mature +2 +1 +0 +0 +unproven/m,
    );
    expect(await machine.sh('lathe skills show seed-first')).toMatch(
      new RegExp(`for 98 more.*Load the seeds.*create {2}It saves a round.*${LESSON}`, 's'),
    );
    expect(await machine.refusal('lathe skills show other')).toMatch(/no skill named other/);
  },
  LONG,
);

test(
  'on GitHub, `lathe learn` opens the pull request',
  async () => {
    const { repository } = await stage.pullRequest();
    const machine = await Machine.withClone(stage, repository);
    await machine.task(`echo ${LESSON}`);

    const { stdout } = await learn(machine, [proposal('seed-first')]);

    const [offer] = skillPulls(stage, repository);
    expect(stdout).toMatch(/Pull request +http.*\/pull\/2/);
    expect(await offer.text(`${SKILLS}/seed-first/SKILL.md`)).toBe(manifest('seed-first'));
  },
  LONG,
);

test("a file that is no conversation, or is one of Lathe's own runs, is refused", async () => {
  const machine = await Machine.withRepository(stage);
  const said = (content) => `${JSON.stringify({ type: 'user', message: { content } })}\r\n`;
  await machine.write({
    'own.jsonl': `\uFEFF${said('# Task\n\nReflect.\n\n## This checkout\n\n- It')}`,
    'wide.jsonl': Buffer.from(said('Hi'), 'utf16le'),
  });

  expect(await machine.refusal('lathe learn own.jsonl')).toMatch(/one of Lathe's own runs/);
  expect(await machine.refusal('lathe learn wide.jsonl')).toMatch(/holds no conversation.*UTF-8/);
  expect(await machine.refusal('lathe learn src')).toMatch(/src is not a file/);
  expect(await machine.refusal(`lathe learn ${crypto.randomUUID()}`)).toMatch(/has no session/);
});
