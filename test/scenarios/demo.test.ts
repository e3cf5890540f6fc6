import { expect, test } from 'vitest';
import { demo } from './support/demo.ts';

test('the demo shows the whole job with the chosen runner, and says what is simulated', async () => {
  const { exitCode, output } = await demo(['--runner', 'codex-exec']);
  const story = [
    'GitHub is simulated and the model is scripted',
    'The runner is codex-exec',
    'bubblewrap sandbox',
    'not ok 2',
    '/lathe process fix the failing test',
    '[Approve] [Reject]',
    'Pushed, verified',
    '+  const sorted = values.toSorted((a, b) => a - b);',
    'summary.json',
    'The fix landed',
    'chore(skills): add sort-numbers',
    'Verdict: unproven',
    '"offered":1,"loads":1',
  ];
  expect(
    story.filter((line) => !output.includes(line)),
    output,
  ).toEqual([]);
  expect(exitCode).toBe(0);
});
