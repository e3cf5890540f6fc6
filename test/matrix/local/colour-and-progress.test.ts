import { expect, test } from 'vitest';
import { job, Machine, simulators } from '../../local/support/machine.ts';

const stage = simulators();
const COLOUR = new RegExp(`${'\x1b'}\\[\\d+m`);

test('a terminal gets moving progress and colour, NO_COLOR none of the colour, and a pipe plain lines', async () => {
  const machine = await Machine.withRepository(stage);
  const JOB = job('touch new');
  const shown = async (env) => {
    const terminal = machine.terminal('lathe task "$JOB"', { JOB, ...env });
    expect(await terminal.exitCode).toBe(0);
    return terminal.raw();
  };

  const [coloured, plain] = [await shown({}), await shown({ NO_COLOR: '1' })];
  const piped = await machine.spawning.run('lathe task "$JOB"', { JOB });

  expect([COLOUR.test(coloured), COLOUR.test(plain)]).toEqual([true, false]);
  for (const raw of [coloured, plain]) expect(raw).toMatch(/⠋ The agent is working/);
  expect(piped.all).not.toMatch(/(?!\n)\p{Cc}/u);
  expect(piped.stderr.trim().split('\n')).toEqual([
    ...['Preparing the workspace', 'Installing dependencies', 'The agent is working'],
    ...['Checking and publishing the result', 'Archiving the run'],
  ]);
});
