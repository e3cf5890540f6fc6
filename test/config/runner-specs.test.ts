import { expect, test } from 'vitest';
import { parseLocalSettings } from '../../lib/util/settings/local-settings.ts';
import { LOCAL_RUNNER_NAMES, needsTerminal, specOf } from '../../lib/util/settings/runner-names.ts';

test('the families keep the names under which conversations are stored', () => {
  expect(Object.fromEntries(LOCAL_RUNNER_NAMES.map((name) => [name, specOf(name).family]))).toMatchObject({
    'claude-tui': 'claude',
    'claude-p-stream': 'claude',
    'claude-print': 'claude',
    'codex-exec': 'codex',
    command: 'command',
  });
});

test('a runner needs a terminal only if it says so', () => {
  expect(['claude-tui', 'claude-p-stream', 'command'].filter(needsTerminal)).toEqual(['claude-tui']);
});

test("a runner's own variables reach it, and so does the way to its login, but no key of the user's", () => {
  const login = { HOME: '/home/me', CLAUDE_CONFIG_DIR: '/claude', CODEX_HOME: '/codex' };
  const environment = { ...login, LATHE_CODEX_MODEL: 'gpt-6-sol', OPENAI_API_KEY: 'mine' };
  const { agent, loginVariables } = parseLocalSettings(environment, '/home/me', {});
  expect(agent.variables).toEqual({ LATHE_CODEX_MODEL: 'gpt-6-sol' });
  expect(loginVariables).toEqual(login);
});
