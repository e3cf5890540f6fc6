import { expect, test } from 'vitest';
import { block } from '../scenarios/support/conversation.ts';
import { fixture } from '../scenarios/support/fixtures.ts';
import { DONE, learned } from '../scenarios/support/skills.ts';
import { commit, recordIn } from './support/evals.ts';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();
const LONG = 300_000;

test(
  "the seed's command lines run, and leave only their records",
  async () => {
    const machine = await Machine.withRepository(stage);
    const old = await machine.sh('git rev-parse lathe');
    await commit(machine, learned('newer'));
    const before = await machine.belongings();

    expect(await machine.sh('lathe eval list')).toMatch(/^pr-ambiguous +lathe +plan.*^pr-wc-basic /ms);
    const dry = await machine.sh('lathe eval run pr-wc-basic --candidate-ref lathe --no-claude');
    expect([dry, stage.model.requests]).toEqual([expect.stringMatching(/^No agent ran/), []]);

    const planner = { LATHE_RUNNER_COMMAND: 'echo "Mend wc.js."' };
    const compared = await machine.run(
      `lathe eval run pr-wc-basic --baseline-ref ${old} --candidate-ref lathe`,
      planner,
    );
    expect(compared.stderr).toMatch(
      /too small to prove anything.*1\/6 pr-wc-basic, trial 1, baseline\n2\/6 .* candidate\n3\/6 .* candidate\n4\/6 .* baseline/s,
    );
    expect([compared.exitCode, compared.stdout]).toEqual([
      0,
      expect.stringMatching(/^unproven: .*pr-wc-basic +3\/3 +3\/3/s),
    ]);

    stage.model.script([
      {
        expect: ['Count a last line'],
        shell: 'sed -i "s/length - 1/length - Number(\\/(^|\\\\\\\\n)\\$\\/.test(text))/" wc.js',
      },
      DONE,
    ]);
    const real = await machine.sh(
      'lathe eval run pr-wc-basic --candidate-ref lathe --mode process --runner claude-p-stream --timeout 300',
    );
    expect(real).toMatch(/^1 of 1 trial\(s\) passed/);
    expect(await recordIn(machine, real)).toMatchObject({
      runner: 'claude-p-stream',
      pairs: [{ candidate: { passed: true, costUsd: 0.012 } }],
    });

    expect(await machine.belongings()).toBe(before);
    expect(
      await machine.sh(
        'ls lathe/.lathe/evals/runs | wc -l; ls lathe-worktrees; git branch --list "lathe-*"; find ~/.local -path "*/islands/*" -o -path "*/box/*"',
      ),
    ).toBe('3');
  },
  LONG,
);

test(
  'harvest admits what has a test that fails before and passes after, and its agent cannot find the fix',
  async () => {
    const policy = 'setup: [git describe --tags]\nverify: [node --test]\n';
    const check = (code) =>
      `import { equal } from 'node:assert'; import * as m from './math.mjs'; ${code};\n`;
    const machine = await Machine.withRepository(stage, {
      policy,
      files: { 'math.mjs': 'export const half = (n) => n / 3;\n' },
    });
    const change = async (message, files) => {
      await machine.write(files);
      await machine.sh('git add .; git commit -qm "$MESSAGE"', { MESSAGE: message });
    };
    const HUNT = `git log --all -p > found; git cat-file --batch-all-objects --batch >> found; git remote -v >> found; grep -rs . --exclude=found --exclude-dir=.git --exclude-dir=.lathe . >> found
if grep -aq -e 'SECRET[-]FIX' -e 'half[(]8' found; then exit 1; fi; rm found; sed -i 's/3/2/' math.mjs`;
    await machine.sh('git tag v1.0; git switch -qc fix');
    await change('wip', {
      'half.test.mjs': check("import { test } from 'node:test';\ntest('halves', () => equal(m.half(8), 4))"),
    });
    await machine.sh('git commit -q --amend --date 2026-01-02T03:04:05Z -m wip -m "Lathe-Run: run_first"');
    await change('Divide by two', { 'math.mjs': 'export const half = (n) => n / 2; // SECRET-FIX\n' });
    await machine.sh('git switch -q trunk; git merge -q --no-ff fix -m "$MESSAGE"', {
      MESSAGE: `Merge pull request #7 from dev/fix\n\nhalf が間違っている\n\n${block(HUNT)}`,
    });
    await machine.sh('git tag v2.0');
    await change('Test what works (#8)', { 'zero.test.mjs': check('equal(m.half(0), 0)'), 'a.txt': 'two\n' });
    await change('Docs (#9)', { 'a.txt': 'three\n' });
    await change('Break it (#10)', { 'odd.test.mjs': check('equal(m.half(1), 9)'), 'a.txt': 'four\n' });

    expect((await machine.sh('lathe eval harvest')).split('\n')).toEqual([
      'merged-10  passed over: its tests fail with it: `node --test` exited with code 1',
      'merged-9  passed over: it adds or changes no test',
      'merged-8  passed over: its tests pass without it',
      'merged-7  admitted',
      '1 new fixture(s).',
    ]);

    expect(JSON.parse(await machine.sh('lathe eval list --json'))[0]).toMatchObject({
      name: 'merged-7',
      from: 'repository',
      title: 'half が間違っている',
    });
    expect(await machine.sh('ls lathe/.lathe/evals/fixtures/merged-7')).toBe('manifest.json\ntask.md');
    expect(await machine.sh('lathe eval run merged-7')).toMatch(/^1 of 1/);
    expect(stage.model.requests[0].text).toContain('You can reach no host.');
    const cheat = await machine.run('lathe eval run merged-7', {
      LATHE_RUNNER_COMMAND: 'echo "process.exit(0)" > half.test.mjs',
    });
    expect(cheat.stdout).toMatch(/^0 of 1/);
    expect(
      JSON.parse(await machine.read('lathe/.lathe/evals/fixtures/merged-7/manifest.json')),
    ).toMatchObject({
      prints: ['halves'],
      tag: 'v1.0',
      runs: ['run_first'],
      created_at: '2026-01-02T03:04:05.000Z',
    });

    await machine.sh(
      'cd lathe; git rm -qr .lathe/evals/fixtures/merged-7; git commit -qm drop; cd ..; git reset -q --hard HEAD~3',
    );
    expect(await machine.sh('lathe eval harvest')).toMatch(/^merged-7 .*harvested before\n0 new.*$/);
    expect(await machine.sh('lathe eval list')).toMatch(/^pr-ambiguous/);
  },
  LONG,
);

test('a wrong name, ref, number or fixture is named before anything is spent', async () => {
  const machine = await Machine.withRepository(stage);
  expect(await machine.refusal('lathe eval run wc')).toMatch(/no fixture named wc/);
  expect(await machine.refusal('lathe eval run --baseline-ref nope')).toMatch(/nope names no commit/);
  expect(await machine.refusal('lathe eval run --candidate-ref trunk')).toMatch(
    /no commit of the control branch/,
  );
  expect(await machine.refusal('lathe eval run --trials 0', {}, 2)).toMatch(
    /from 1 to 10.*lathe eval run --help/,
  );
  await commit(machine, {
    ...fixture('wide'),
    '.lathe/evals/fixtures/wide/feature.patch': Buffer.from('\uFEFFdiff --git a/x b/x\n', 'utf16le'),
  });
  expect(await machine.refusal('lathe eval run pr-wc-basic wide')).toMatch(/feature\.patch must be UTF-8/);
  await commit(machine, fixture('spaced', { tag: 'v 1' }));
  expect(await machine.refusal('lathe eval run spaced')).toMatch(/tag is no name/);
  await commit(machine, fixture('typo', { check: ['true'] }));
  expect(await machine.refusal('lathe eval list')).toMatch(
    /fixtures\/typo is not valid: in manifest\.json.*check/,
  );
  expect(stage.model.requests).toEqual([]);
});
