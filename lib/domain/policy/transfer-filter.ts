import ignore, { type Ignore } from 'ignore';

/** What would configure or instruct an agent. These match at any depth, as a file, folder or link. */
const AGENT_RUNTIME_PATHS = [
  '.lathe',
  '.claude',
  '.codex',
  '.agents',
  '.mcp.json',
  '.mcp.local.json',
  'CLAUDE.md',
  'CLAUDE.local.md',
  'CLAUDE.override.md',
  'AGENTS.md',
  'AGENTS.local.md',
  'AGENTS.override.md',
];

/** True for a path that neither reaches the agent nor comes back from it. */
export type TransferFilter = (path: string) => boolean;

export function transferFilter(latheignore: string): TransferFilter {
  // Two lists, so that a `!` line cannot let a runtime path back in.
  const lists = [gitignoreOf(AGENT_RUNTIME_PATHS), gitignoreOf(latheignore.normalize())];
  // macOS writes an accent as a character of its own, in file names and in what is copied from them.
  return (path) => lists.some((list) => list.ignores(path.normalize()));
}

/** Case matters, as it does to the agents: `docs/agents.md` is an ordinary page. */
export function gitignoreOf(patterns: string | string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}
