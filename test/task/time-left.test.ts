import { expect, test } from 'vitest';
import { timeLeftMs } from '../../lib/task/agent-session.ts';

const task = { limits: { timeoutMs: 100 } };
const before = { agentMs: 30 };
const paused = { work: { agentMs: 50 } };

test.each([
  ['a first turn', {}, 100],
  ['a first turn that was paused', { paused }, 50],
  ['a repair', { before, failed: {} }, 70],
  ['a repair that was paused', { before, failed: {}, paused }, 50],
  ['the turn after an answer', { before }, 100],
  ['the turn after an answer, once paused', { before, paused }, 80],
])('the time that is left for %s', (_, turn, ms) => {
  expect(timeLeftMs(task, turn)).toBe(ms);
});
