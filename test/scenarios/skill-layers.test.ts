import { expect, test } from 'vitest';
import { SKILLS } from '../../lib/task/harness/defaults.ts';
import { shell } from './support/conversation.ts';
import {
  afterARun,
  DONE,
  globalHome,
  learned,
  ledgerIn,
  manifest,
  proposal,
  proposing,
  skillPulls,
} from './support/skills.ts';
import { ownStage, sharedStage } from './support/stage.ts';

const stage = sharedStage({
  LATHE_GLOBAL_SKILLS: 'acme/skills, open/skills',
  AUTOHARNESS_MATURITY_GLOBAL: '2',
});

test('a global skill reaches repositories that are as private, takes proposals, and is judged by the use of all', async () => {
  const home = await globalHome(stage);
  const { pr, learn } = await afterARun(stage);
  expect(stage.model.requests.at(-1).text).toContain('- shared [global]');

  await learn([proposal('everywhere', { level: 'global' })]);
  expect([skillPulls(stage, pr.repository), skillPulls(stage, home)[0].pull.title]).toEqual([
    [],
    'chore(skills): add everywhere',
  ]);

  for (const each of [pr, await stage.pullRequest()])
    await each.carryOut('/lathe ask --runner codex-exec why?', { script: [DONE] });
  expect(skillPulls(stage, home)[1].pull.title).toBe('chore(skills): archive shared');

  const open = await stage.pullRequest({ repository: { private: false } });
  const request = await open.ask(shell('true'));
  expect(request.check.text).toContain('their repository is more private than this one');
  await open.carryOut(shell('test ! -e .agents/skills', '', 'ask'));
  expect(open.requests.at(-1).title).toBe('Answer');
}, 240_000);

test('the curator merges two skills in a pull request, once enough requests have passed', async () => {
  const own = await ownStage({ AUTOHARNESS_CONSOLIDATE_EVERY_N: '2' });
  await own.serve();
  const { pr, repository } = await afterARun(own, {
    repository: { policy: 'runner: codex-exec\n' },
    flags: '--runner command',
  });
  const evidence = 'Run the unit tests with make.';
  await repository.push({
    by: 'maintainer',
    branch: 'lathe',
    files: { ...learned('unit', evidence), ...learned('slow', 'Slow ones take a flag.') },
  });
  const merge = {
    action: 'merge',
    name: 'tests',
    absorbs: ['unit', 'slow'],
    reason: 'One topic.',
    evidence,
    body: manifest('tests', `${evidence} Slow ones take a flag.`),
  };

  await pr.carryOut('/lathe ask why?', {
    script: [
      DONE,
      Object.assign(proposing(own, [merge]), { expect: ['you are the curator', "unit (Lathe's)"] }),
    ],
  });

  const [{ pull }] = skillPulls(own, repository);
  await pull.merge('maintainer');
  expect(await repository.git('ls-tree', '--name-only', `lathe:${SKILLS}`)).toBe('.archive\ntests');
  expect((await ledgerIn(repository, 'lathe', '.archive/slow')).at(-1)).toMatchObject({
    action: 'archive',
    absorbed_into: 'tests',
  });
  expect((await own.api.get('/api/intents?kind=maintenance')).data).toMatchObject([
    { state: 'completed', source: { type: 'cron' } },
  ]);
});
