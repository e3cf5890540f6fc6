import type { RunnerName } from '../config/runner-names.ts';
import { claudePrint, claudeStream } from './claude.ts';
import { codexExec } from './codex.ts';
import { command } from './command.ts';
import type { Runner } from './runner.ts';

export const RUNNERS: Record<RunnerName, Runner> = {
  'claude-p-stream': claudeStream,
  'claude-print': claudePrint,
  'codex-exec': codexExec,
  command,
};
