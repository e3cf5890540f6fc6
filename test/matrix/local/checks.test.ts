import { expect, test } from 'vitest';
import { Machine, simulators } from '../../local/support/machine.ts';

const stage = simulators();

test('a change that only a linter checks is not verified, and the result says what ran and what to do', async () => {
  const files = {
    'api/package.json': '{ "scripts": { "test": "node --test" } }',
    'web/package.json': '{ "scripts": { "lint": "exit 0", "build": "exit 1" } }',
  };
  const machine = await Machine.withRepository(stage, { files });

  const { exitCode, stdout } = await machine.task("sed -i 's/exit 0/true/' web/package.json");

  expect(exitCode).toBe(0);
  for (const text of [
    'web/package.json: changes how the code is linted',
    'Not verified. No test ran.',
    'they passed:\n  cd web && npm run lint',
    'without the patch too:\n  cd web && npm run build: exited with code 1',
    'node in api: the patch cannot affect it',
    'run `lathe check`',
  ])
    expect(stdout).toContain(text);
});
