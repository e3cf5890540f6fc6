import ignore, { type Ignore } from 'ignore';
import { isInstruction } from './instruction-paths.ts';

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

/** True for a path that is not to pass. */
export type TransferFilter = (path: string) => boolean;

/** What of a branch or a submodule is kept out of an agent's workspace. The base's instructions are put in after. */
export function transferFilter(latheignore: string): TransferFilter {
  // Two lists, so that a `!` line cannot let a runtime path back in.
  const [isRuntime, isListed] = [matching(AGENT_RUNTIME_PATHS), matching(latheignore.normalize())];
  return (path) => isRuntime(path) || isListed(path);
}

/** What neither reaches an agent nor comes back from it: the same, without the instructions. */
export function closedFilter(latheignore: string): TransferFilter {
  const [isRuntime, isListed] = [matching(AGENT_RUNTIME_PATHS), matching(latheignore.normalize())];
  return (path) => (isRuntime(path) && !isInstruction(path)) || isListed(path);
}

function matching(patterns: string | string[]): TransferFilter {
  const list = gitignoreOf(patterns);
  // macOS writes an accent as a character of its own, in file names and in what is copied from them.
  return (path) => list.ignores(path.normalize());
}

/** Case matters, as it does to the agents: `docs/agents.md` is an ordinary page. */
export function gitignoreOf(patterns: string | string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}
