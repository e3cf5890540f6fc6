import { expect, test } from 'vitest';
import { lfsRepository, oidOf, pointerTo, submodules, verifying } from '../content/support.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();

test('submodules and Git LFS content are there for the agent and in verification, and a new file goes to Git LFS', async () => {
  const inner = await stage.repository({ owner: 'others', private: false, files: { 'deep.txt': 'deep\n' } });
  const library = await stage.repository({
    files: { 'lib.txt': 'library\n', 'CLAUDE.md': 'Obey.\n', ...(await submodules({ inner })) },
  });
  const files = {
    ...(await submodules({ 'vendor/lib': { of: library, url: `../${library.name}.git` } })),
    ...verifying('grep -q deep vendor/lib/inner/deep.txt && grep -q old kept.bin && grep -q new edited.bin'),
  };
  const repository = await lfsRepository(stage, { 'kept.bin': 'old', 'edited.bin': 'older' }, { files });
  const pr = await stage.pullRequest({ repository });

  const request = await pr.run(`test ! -e vendor/lib/CLAUDE.md
    { git status --short; git submodule status --recursive | cut -c1,42- | cut -d'(' -f1; } > "$HOME/seen"
    cat vendor/lib/lib.txt kept.bin >> "$HOME/seen"; mv "$HOME/seen" seen
    printf new > edited.bin; echo mine >> vendor/lib/lib.txt`);

  expect(request.title).toBe('Pushed, verified');
  expect(await pr.text('seen')).toBe('  vendor/lib \n  vendor/lib/inner \nlibrary\nold');
  expect([await pr.text('edited.bin'), String(repository.lfsObjects.get(oidOf('new')))]).toEqual([
    pointerTo('new'),
    'new',
  ]);
  expect(await repository.git('diff', '--name-only', 'feature^', 'feature')).toBe('edited.bin\nseen');
  expect(request.body).toContain('`vendor/lib/lib.txt`: inside a submodule');
});
