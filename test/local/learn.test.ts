import { expect, test } from 'vitest';
import { SKILLS } from '../../lib/task/harness/defaults.ts';
import { ANSWER } from '../scenarios/support/conversation.ts';
import { DONE, LESSON, manifest, proposal, proposing, skillPulls } from '../scenarios/support/skills.ts';
import { MODEL_KEY } from '../scenarios/support/stage.ts';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();
const LONG = 240_000;
const CODEX = { LATHE_AGENT_RUNNER: 'codex-exec' };
const learn = (machine, proposals, words = '') => {
  stage.model.script([proposing(stage, proposals)]);
  return machine.run(`lathe learn ${words}`, CODEX);
};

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
    await machine.sh('lathe task "Add a file"; lathe task "Do nothing"', CODEX);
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

test(
  'what is learned from an unpublished task is not proposed on a public origin',
  async () => {
    const { repository } = await stage.pullRequest({ repository: { private: false } });
    const machine = await Machine.withClone(stage, repository);
    await machine.sh(`git push -q '${repository.gitDir}' lathe`);
    await machine.task(`echo ${LESSON}`);

    const { stdout } = await learn(machine, [proposal('seed-first')]);

    expect(stdout).toContain('git -C lathe merge lathe-skill/seed-first');
    expect(await repository.git('log', '--all', '-p')).not.toContain(LESSON);
  },
  LONG,
);

test(
  "`/learn` in a person's own Claude Code names its session, none of which reaches a public origin",
  async () => {
    const { repository } = await stage.pullRequest({ repository: { private: false } });
    const machine = await Machine.withClone(stage, repository, { init: false });
    const terminal = machine.terminal('lathe init');
    await terminal.answers('1, 2 or 3', '1\r');
    await terminal.exitCode;
    const claude = {
      ANTHROPIC_API_KEY: MODEL_KEY,
      ANTHROPIC_BASE_URL: stage.model.anthropicUrl,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    };
    stage.model.script([ANSWER, ANSWER]);
    await machine.sh(`claude -p 'No, ${LESSON}.'; claude -p --continue /learn`, claude);
    const [, id] = /Run `lathe learn ([\w-]{36})`/.exec(stage.model.requests.at(-1).text);

    const { stdout } = await learn(machine, [proposal('seed-first')], id);

    expect(stdout).toContain('git -C lathe merge lathe-skill/seed-first');
    expect([skillPulls(stage, repository), await repository.git('log', '--all', '-p')]).toEqual([
      [],
      expect.not.stringMatching(/seeds must|Done\./),
    ]);
    await machine.sh('git branch -qD lathe-skill/seed-first');
    const citing = proposal('citing', { body: manifest('citing', 'Read clients/zebra/notes.md.') });
    const again = await learn(machine, [proposal('seed-first'), citing], `~/.claude/projects/*/${id}.jsonl`);
    expect([again.exitCode, again.stderr]).toEqual([
      1,
      expect.stringContaining('declined: it was turned down in lathe-skill/seed-first'),
    ]);
    expect(await repository.git('log', '--all', '-p')).not.toMatch(/zebra|Use when testing/);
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
