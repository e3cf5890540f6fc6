import { expect, test } from 'vitest';
import { afterARun, learned, proposal } from '../scenarios/support/skills.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({
  LATHE_GLOBAL_SKILLS: 'acme/skills, open/skills',
  AUTOHARNESS_MATURITY_GLOBAL: '2',
});

async function globalHome(options) {
  const repository = await stage.repository({ name: 'skills', ...options });
  await afterARun(stage, { repository });
  await repository.push({
    by: 'maintainer',
    branch: 'lathe',
    files: learned('shared', 'Write short commit messages.'),
  });
  return repository;
}

test('nothing moves to the global layer from a more private repository', async () => {
  const home = await globalHome({ owner: 'open', private: false });
  const { learn } = await afterARun(stage, { repository: { owner: 'open' } });

  const request = await learn(
    [proposal('inside', { level: 'global' })],
    'test -e .agents/skills/shared/SKILL.md',
  );

  expect(request.body).toContain('This repository is more private than that of the global skills.');
  expect(await home.git('branch', '--list', 'lathe-skill/*')).toBe('');
});
