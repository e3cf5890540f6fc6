import { expect, test } from 'vitest';
import { SKILLS } from '../../lib/task/harness/defaults.ts';
import { DONE, LESSON, ledgerIn, manifest, proposal, proposing, skillPulls } from './support/skills.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ AUTOHARNESS_REFLECT_EVERY_N: '4', AUTOHARNESS_MATURITY_PROJECT: '2' });
const LONG = 240_000;
const EPISODE = '.lathe/episodes';

test.each([
  {
    runner: 'claude-p-stream',
    load: { tool: 'Skill', input: { skill: 'seed-first' } },
    read: { tool: 'Grep', input: { pattern: '.', path: EPISODE, output_mode: 'content' } },
  },
  {
    runner: 'codex-exec',
    load: { shell: 'cat .agents/skills/seed-first/SKILL.md' },
    read: { shell: `cat ${EPISODE}/*; echo x > a.txt` },
  },
])(
  '$runner: a run is reflected on, its skills are merged, one is loaded, and the other proposed for the archive',
  async ({ runner, load, read }) => {
    const pr = await stage.pullRequest({
      repository: { policy: `runner: ${runner}\nverify: [test -e b.txt]\n`, private: false },
    });
    const { repository } = pr;
    const idle = proposal('never-needed', {
      body: manifest('never-needed', 'Wind the clock in the tower each Sunday.'),
    });
    const work = [`echo ${LESSON}`, 'echo $((6*7))-answer; exit 3', 'true', 'touch b.txt'].map((shell) => ({
      shell,
    }));

    const first = await pr.carryOut('/lathe process --yes add b', {
      script: [
        ...[...work, DONE],
        { ...read, expect: ['you are the reflector', 'There is no live skill yet'] },
        Object.assign(proposing(stage, [proposal('seed-first'), idle]), {
          expect: [LESSON, '[error]', '42-answer', 'Verification: passed', 'is still open'],
        }),
      ],
    });

    const { run_id: run } = (await first.archive()).summary;
    const [{ pull }] = skillPulls(stage, repository);
    expect([pull.headBranch, pull.baseBranch, pull.title]).toEqual([
      'lathe-skill/seed-first',
      'lathe',
      'chore(skills): add seed-first, add never-needed',
    ]);
    expect(pull.body).toMatch(
      new RegExp(
        `^\\*\\*Verdict: unproven.*0 fixture\\(s\\) count.*/tree/\\w{40}/.lathe/runs/pr-1/${run}.*${LESSON}`,
        's',
      ),
    );
    expect(await ledgerIn(repository, await pull.headSha(), 'seed-first')).toMatchObject([
      { action: 'create', run, evidence: LESSON, sources: ['pr-1', run] },
    ]);
    expect(await repository.git('ls-tree', '-r', '--name-only', 'lathe')).not.toMatch(/SKILL|episodes/);
    expect(await pr.text('a.txt')).toMatch(/^one/);
    if (runner !== 'codex-exec')
      expect(
        stage.model.requests
          .at(-1)
          .body.tools.map(({ name }) => name)
          .filter((name) => !name.endsWith('Placeholder'))
          .sort(),
      ).toEqual(['Glob', 'Grep', 'Read', 'StructuredOutput']);

    await pull.merge('maintainer');
    const second = await pr.carryOut('/lathe ask --fresh how?', {
      script: [{ ...load, expect: ['### testing', '- seed-first [project]: Use when testing.'] }, DONE],
    });

    expect(stage.model.requests.at(-1).text).toContain('Load the seeds that seed-first needs');
    const use = { layer: 'project', life: 0, offered: 1, views: 0 };
    expect((await second.archive()).summary.skills).toEqual([
      { ...use, name: 'never-needed', loads: 0 },
      { ...use, name: 'seed-first', loads: 1 },
    ]);
    expect(skillPulls(stage, repository)).toHaveLength(1);

    await pr.carryOut('/lathe ask --fresh again?', { script: [DONE] });

    const [, { pull: retiring }, third] = skillPulls(stage, repository);
    expect([retiring.title, third]).toEqual(['chore(skills): archive never-needed', undefined]);
    expect(retiring.body).toContain('Offered to 2 request(s), loaded by 0, viewed by 0.');
    await retiring.merge('maintainer');
    expect(
      (await ledgerIn(repository, 'lathe', '.archive/never-needed')).map(({ action }) => action),
    ).toEqual(['create', 'archive']);
    expect(await repository.git('ls-tree', '--name-only', `lathe:${SKILLS}`)).toBe('.archive\nseed-first');
  },
  LONG,
);
