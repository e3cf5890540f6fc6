import type { Input } from '../../domain/intent/payload.ts';
import type { Task } from '../../task/pipeline/task.ts';
import type { SavedRun } from '../runs/saved-runs.ts';
import type { AgentFlags } from './agent-choice.ts';

/** The pull request or issue that a command names. */
export interface OnGitHub {
  type: 'pr' | 'issue';
  number: number;
  /** Set when it was named by its address. */
  url?: string;
}

/** What the user typed. With nothing `on`, it is a direct task. */
export interface LocalRequest extends AgentFlags {
  mode: 'process' | 'update' | 'plan' | 'harness' | 'setup' | 'reflect';
  on?: OnGitHub;
  instructions: string;
  /** Goes without an earlier plan. */
  isFresh?: boolean;
  /** The replies to review threads are only printed. */
  withholdsReplies?: boolean;
  /** For `reflect`: a session file of Claude Code's, in place of the clone's runs. */
  transcript?: string;
}

export type LocalTaskRequest = LocalRequest & { mode: Exclude<LocalRequest['mode'], 'reflect'> };

/** What a request is about, as it stands now. */
export interface Frozen extends Pick<Task, 'mode' | 'source' | 'threads' | 'plan' | 'policy'> {
  input: Input;
  images: Record<string, Buffer>;
  contextFiles?: Record<string, string>;
  learning?: SavedRun['learning'];
}
