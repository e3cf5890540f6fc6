const AGENT_FOLDERS = ['.claude', '.agents', '.codex'];
const NOTES = /^(CLAUDE|AGENTS)(\.local|\.override)?\.md$/;
/** The other forms are read only where something imports them. */
const LOADED_NOTES = ['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md', 'CLAUDE.local.md'];
const CLAUDE_FOLDERS = { rules: 'rule', commands: 'command', agents: 'subagent' } as const;
/** Also among a skill's files, which a manifest would turn into a plugin with hooks. */
const NEVER = ['.lathe', '.mcp.json', '.mcp.local.json', '.claude-plugin', '.codex-plugin'];
/** Also `.cursorrules` and its like. */
const PROSE = /\.(md|mdc|mdx|markdown|txt|rst|adoc|\w+rules)$/i;
const EVERYDAY_FILES = /(^|\/)(readme|changelog|requirements|cmakelists)[^/]*$/i;

/** A file that an agent's CLI loads by itself. */
export interface Role {
  kind: 'notes' | 'rule' | 'skill' | 'command' | 'subagent';
  /** The folder that it is about, with its slash. Empty for the whole project. */
  scope: string;
  /** Its path below the folder of its kind. */
  name: string;
}

/** Notes, rules, skills and what lies with them: words for agents, as opposed to their settings and hooks. */
export function isInstruction(path: string): boolean {
  const names = path.split('/');
  if (names.some((name) => NEVER.includes(name))) return false;
  const at = names.findLastIndex((name) => AGENT_FOLDERS.includes(name));
  if (at < 0) return NOTES.test(names.at(-1) ?? '');
  const folder = names[at + 1] ?? '';
  const isClaudes = names[at] === '.claude' && Object.hasOwn(CLAUDE_FOLDERS, folder);
  return folder === 'skills' || isClaudes || path.endsWith('.md');
}

export function isProse(path: string): boolean {
  return PROSE.test(path);
}

/** Notes also import a README, a manifest or code, for reference. To edit those is everyday work. */
export function instructsWhenImported(path: string): boolean {
  return isProse(path) && !EVERYDAY_FILES.test(path);
}

export function isAgentFolder(path: string): boolean {
  return AGENT_FOLDERS.includes(path.slice(path.lastIndexOf('/') + 1));
}

/** The folder that an instruction file is about, with its slash. */
export function scopeOf(path: string): string {
  const names = path.split('/');
  const at = names.findIndex((name) => AGENT_FOLDERS.includes(name));
  return [...names.slice(0, at), ''].join('/');
}

export function roleOf(path: string): Role | undefined {
  const scope = scopeOf(path);
  const names = path.slice(scope.length).split('/');
  const [home, folder = '', ...below] = names;
  const name = below.join('/');
  if (below.length === 0) {
    return LOADED_NOTES.includes(names.at(-1) ?? '') ? { kind: 'notes', scope, name } : undefined;
  }
  if (folder === 'skills') {
    return /\/skill\.md$/i.test(name)
      ? { kind: 'skill', scope, name: below.slice(0, -1).join('/') }
      : undefined;
  }
  const [, kind] = Object.entries(CLAUDE_FOLDERS).find(([each]) => each === folder) ?? [];
  return kind && home === '.claude' && name.endsWith('.md')
    ? { kind, scope, name: name.slice(0, -3) }
    : undefined;
}
