import { expect, test } from 'vitest';
import { afterARun, globalHome, proposal } from '../scenarios/support/skills.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({
  LATHE_GLOBAL_SKILLS: 'acme/skills, open/skills',
  AUTOHARNESS_MATURITY_GLOBAL: '2',
});

test('nothing moves to the global layer from a more private repository', async () => {
  const home = await globalHome(stage, { owner: 'open', private: false });
  const { learn } = await afterARun(stage, { repository: { owner: 'open' } });

  const request = await learn(
    [proposal('inside', { level: 'global' })],
    'test -e .agents/skills/shared/SKILL.md',
  );

  expect(request.body).toContain('This repository is more private than that of the global skills.');
  expect(await home.git('branch', '--list', 'lathe-skill/*')).toBe('');
});
