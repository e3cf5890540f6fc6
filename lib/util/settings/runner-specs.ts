import type { Provider } from './providers.ts';

/** A runner's settings and capabilities. Plain data, since `lathe --help` and the dashboard load it. */
export interface RunnerSpec {
  /** Runners of one family share models and conversations. It is part of stored keys. */
  family: string;
  /** Whose key it needs. Without one, it needs none and may use every provider that has a key. */
  provider: Provider | undefined;
  /** How its events show that a skill was loaded: a call of a tool, a read of SKILL.md, or not at all. */
  skillUse: 'tool' | 'manifest' | 'unseen';
  /** Whether a message can reach its agent at work. */
  takesSteering?: boolean;
  /** Lathe cannot hand it instructions, so it looks for them in the workspace and in its prompt. */
  findsInstructions?: true;
  /** The kinds of MCP server that its CLI takes. */
  mcpTransports?: readonly ('stdio' | 'http' | 'sse')[];
  /** The variable that replaces LATHE_AGENT_TIMEOUT_SECONDS for it. */
  timeoutVariable?: `LATHE_${string}_TIMEOUT_SECONDS`;
  /** Its other variables, which hold text. `required` says what one is, if the runner cannot start without it. */
  variables?: Record<`LATHE_${string}`, { description: string; required?: string }>;
  /** The user's variable by which its CLI finds their own login. */
  loginVariable?: string;
}

const CLAUDE = {
  family: 'claude',
  provider: 'anthropic',
  skillUse: 'tool',
  mcpTransports: ['stdio', 'http', 'sse'],
  timeoutVariable: 'LATHE_CLAUDE_TIMEOUT_SECONDS',
  loginVariable: 'CLAUDE_CONFIG_DIR',
} as const;

/** Add a runner here. The type checker then asks for its code in lib/task/runners/registry.ts. */
export const UNATTENDED_RUNNERS = {
  'claude-p-stream': { ...CLAUDE, takesSteering: true },
  'claude-print': CLAUDE,
  'codex-exec': {
    family: 'codex',
    provider: 'openai',
    skillUse: 'manifest',
    takesSteering: true,
    mcpTransports: ['stdio', 'http'],
    timeoutVariable: 'LATHE_CODEX_TIMEOUT_SECONDS',
    variables: { LATHE_CODEX_MODEL: { description: 'The default model for `codex-exec`' } },
    loginVariable: 'CODEX_HOME',
  },
  command: {
    family: 'command',
    provider: undefined,
    skillUse: 'unseen',
    findsInstructions: true,
    variables: {
      LATHE_RUNNER_COMMAND: { description: 'What the `command` runner runs', required: 'a shell line' },
    },
  },
} as const satisfies Record<string, RunnerSpec>;

/** These need a person at a terminal, so only the local commands have them. Each has its stand-in's spec. */
export const INTERACTIVE_RUNNERS = {
  'claude-tui': { standIn: 'claude-p-stream' },
} as const satisfies Record<string, { standIn: keyof typeof UNATTENDED_RUNNERS }>;

type Declared = (typeof UNATTENDED_RUNNERS)[keyof typeof UNATTENDED_RUNNERS];
type VariablesOf<Spec> = Spec extends { variables: infer Variables } ? keyof Variables : never;
/** The name of a variable that some runner declares. */
export type RunnerVariable = VariablesOf<Declared>;
export type TimeoutVariable = Extract<Declared, { timeoutVariable: string }>['timeoutVariable'];
