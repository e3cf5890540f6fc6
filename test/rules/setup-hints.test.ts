import { expect, test } from 'vitest';
import { parseCommand } from '../../lib/domain/commands/parse.ts';
import { hasHints } from '../../lib/domain/commands/setup-hints.ts';

test.each([
  ['', false],
  [' please', false],
  [' --yes --budget 2 Lathe for this repo', false],
  [': eslint too', true],
  [' --yes: eslint too', true],
  [' --budget=2 --yes\neslint too', true],
  [' - postgres 16', true],
  ['\r\neslint too', true],
  [' the tests need Postgres', true],
  [' --yes tests are in qa/', true],
  [' use Node 22', true],
  [' see .circleci/config.yml', true],
])('"/lathe setup" and then %j is the command', (words, isHinted) => {
  const { ok } = parseCommand(`/Lathe Setup${words}`);
  expect([ok?.name, hasHints(ok.instructions)]).toEqual(['setup', isHinted]);
});

test.each([
  'eslint for this repo',
  '--yes eslint',
  'a CI job that runs the tests',
  'jest tests',
  'test runs in CI for Windows',
  'prettier, we need it',
  'install script',
  'the database\nIt needs a users table.',
])('"/lathe setup %s" gets a question', (words) => {
  expect(parseCommand(`/lathe setup ${words}`)).toEqual({
    mistake: { kind: 'hints-or-request', typed: 'setup' },
  });
});

test('"set up" alone gets a suggestion, and with a thing to set up is a request', () => {
  for (const words of ['set up', 'Set up this repo', 'set-up'])
    expect(parseCommand(`/lathe ${words}`).mistake.suggestion).toBe('setup');
  expect(parseCommand('/lathe set up eslint').ok).toMatchObject({ name: 'process', isPlain: true });
});
