import { expect, test } from 'vitest';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();

test("a local run merges a pull request's base, and keeps an ignored file after its workspace is gone", async () => {
  const pr = await stage.pullRequest({ repository: { files: { '.gitignore': '.env*\n' } } });
  const machine = await Machine.withClone(stage, pr.repository);
  await pr.repository.push({ by: 'writer', branch: 'main', files: { 'base.txt': 'from the base\n' } });
  const parents = await pr.repository.git('rev-parse', 'feature', 'main');

  const { stdout } = await machine.task('git merge --no-edit origin/main; echo PORT= > .env.example', 'pr 1');

  expect(await pr.repository.git('rev-parse', 'feature^@')).toBe(parents);
  expect(stdout).toMatch(/It merges \w+ of main/);
  expect(await machine.sh(`tar -xOf ${/^Kept in (\S+):/m.exec(stdout)[1]} .env.example`)).toBe('PORT=');
});
