import { expect, test } from 'vitest';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { chooseRunner, modelAndLimits } from '../../lib/local/create/agent-choice.ts';
import { parseLocalSettings } from '../../lib/util/settings/local-settings.ts';

const settings = (variables) => parseLocalSettings(variables, '/home/dev', {});
const BOTH = { LATHE_HARNESS_RUNNER: 'codex-exec', LATHE_AGENT_RUNNER: 'claude-print' };

test.each([
  ['harness', { runner: 'command' }, BOTH, 'command'],
  ['harness', {}, BOTH, 'codex-exec'],
  ['harness', {}, { LATHE_AGENT_RUNNER: 'claude-print' }, 'claude-print'],
  ['process', {}, BOTH, 'claude-print'],
])('%s with %o and %o runs %s', (mode, flags, variables, runner) => {
  expect(chooseRunner(mode, flags, settings(variables), true)).toBe(runner);
});

test('with no choice made, a terminal gets Claude Code itself, and a pipe its stream', () => {
  const chosen = (hasTerminal) => chooseRunner('process', {}, settings({}), hasTerminal);

  expect([chosen(true), chosen(false)]).toEqual(['claude-tui', 'claude-p-stream']);
});

test.each([
  ['command', { LATHE_AGENT_TIMEOUT_SECONDS: '1', LATHE_CLAUDE_TIMEOUT_SECONDS: '900' }, 1],
  ['claude-print', { LATHE_AGENT_TIMEOUT_SECONDS: '900', LATHE_CLAUDE_TIMEOUT_SECONDS: '1' }, 1],
  ['codex-exec', { LATHE_AGENT_TIMEOUT_SECONDS: '900', LATHE_CODEX_TIMEOUT_SECONDS: '1' }, 1],
  ['claude-tui', { LATHE_CLAUDE_TIMEOUT_SECONDS: '3' }, 3],
  ['claude-tui', {}, 24 * 3600],
  ['command', { LATHE_AGENT_TIMEOUT_SECONDS: '36000' }, 36_000],
])('%s with %o is stopped after %d s', (runner, variables, seconds) => {
  const { limits } = modelAndLimits(runner, {}, defaultPolicy('command'), settings(variables));

  expect(limits.timeoutMs).toBe(seconds * 1000);
});
