import type { AnyRunnerName } from '../../util/settings/runner-names.ts';
import { claudePrint, claudeStream } from './claude/claude.ts';
import { claudeTui } from './claude/tui.ts';
import { codex } from './codex/codex.ts';
import { command } from './command.ts';
import type { Runner } from './runner.ts';

export const RUNNERS: Record<AnyRunnerName, Runner> = {
  'claude-tui': claudeTui,
  'claude-p-stream': claudeStream,
  'claude-print': claudePrint,
  'codex-exec': codex,
  command,
};
