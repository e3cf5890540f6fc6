import type { Provider } from '../../infra/proxy/prices.ts';
import type { AgentSettings } from '../../util/settings/settings.ts';
import type { AgentEnding, AgentEvent, AgentMode, AgentRequest } from './agent.ts';

/** The agent's own word on how it ended. */
export type Verdict = Extract<AgentEnding, { kind: 'finished' | 'failed' }>;

/** What one line of a CLI's output means. */
export interface ParsedLine {
  events?: AgentEvent[];
  verdict?: Verdict;
}

export interface LaunchFacts extends Pick<AgentRequest, 'mode' | 'model' | 'prompt'> {
  settings: AgentSettings;
  images: string[];
  sessionId: string;
  /** Whether that session exists already. */
  resumes: boolean;
  /** The CLI and the box's folders, as the sandbox sees them. */
  program: string;
  home: string;
  workspace: string;
  isSandboxed: boolean;
  asRoot: boolean;
  /** The CLI runs with the user's own HOME, and reaches the model by itself. */
  usesOwnLogin: boolean;
}

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  stdin: string;
  /** By path in the home folder. The same whether it resumes or not. */
  files?: Record<string, string>;
}

export interface Cli {
  name: 'claude' | 'codex';
  npmPackage: string;
  provider: Provider;
  /** In the home folder. A session is one file somewhere below, whose name ends in `<id>.jsonl`. */
  sessionsFolder: string;
  /** A path in that folder at which the CLI finds a session. */
  sessionFile(id: string): string;
}

/** How one runner is started and understood. It has no effects of its own. */
export interface Runner {
  /** Absent for `command`, which needs no CLI and may use every provider that has a key. */
  cli?: Cli;
  /** The name of its raw output among the transcripts. */
  outputFile?: string;
  /** It takes the terminal, and so has no output to read. */
  isInteractive?: boolean;
  /** Its output has no tool calls, so those are read from its session. */
  hidesTools?: boolean;
  launch(facts: LaunchFacts): Launch;
  /** Reads one run's JSON lines in order. Absent where the output is plain text. */
  createReader?(mode: AgentMode): (line: unknown) => ParsedLine;
}
