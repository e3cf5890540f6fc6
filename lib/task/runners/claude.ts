import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { AgentEvent, AgentMode, Verdict } from './agent.ts';
import { eventsOfBlock, readClaudeTranscript } from './claude-transcript.ts';
import { AGENTS_RESULT, failed, parseResult, plainResult, resultSchema } from './result.ts';
import type { Launch, LaunchFacts, ParsedLine, Runner } from './runner.ts';

/** No web tools, which have no network, and none that schedule work for after the run. */
export const TOOLS = 'Bash,Read,Edit,Write,Glob,Grep,NotebookEdit,Skill,Agent';
const READING_TOOLS = 'Read,Glob,Grep';

const ResultLine = z.object({
  type: z.literal('result'),
  session_id: z.string().optional(),
  subtype: z.string().optional(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  structured_output: z.unknown().optional(),
});

const Line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: z.string() }),
  z.object({ type: z.enum(['assistant', 'user']), message: z.object({ content: z.array(z.unknown()) }) }),
  ResultLine,
]);

export const CLAUDE_ENV = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  // Otherwise a result can be given while work is still going on.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
};

export const CLAUDE: Pick<Runner, 'cli' | 'sessions'> = {
  cli: { name: 'claude', npmPackage: '@anthropic-ai/claude-code' },
  // Claude Code names the folder after the working directory, but looks for a session in all of them.
  sessions: { folder: '.claude/projects', fileOf: (id) => `resumed/${id}.jsonl` },
};

export const claudeStream: Runner = {
  ...CLAUDE,
  outputFile: 'stdout.jsonl',
  launch: (facts) => launch(facts, ['--output-format', 'stream-json', '--verbose']),
  createReader: (mode) => (data) => readStream(mode, data),
};

export const claudePrint: Runner = {
  ...CLAUDE,
  outputFile: 'stdout.json',
  launch: (facts) => launch(facts, ['--output-format', 'json']),
  createReader: (mode) => (data) => readPrint(mode, data),
  // The prompt is Lathe's own, and no person's.
  eventsInSession: (lines) => readClaudeTranscript(lines).events.filter(({ kind }) => kind !== 'person'),
};

function launch(facts: LaunchFacts, format: string[]): Launch {
  const { program, mode, model, sessionId, resumes, asRoot, usesOwnLogin } = facts;
  const tools = mode === 'reflect' || mode === 'curate' ? READING_TOOLS : TOOLS;
  const argv = [
    [program, '--print', ...format, resumes ? '--resume' : '--session-id', sessionId],
    ['--json-schema', resultSchema(mode, { strict: false })],
    settingFlags(facts, { disableAllHooks: true }),
    ['--tools', tools],
    // Claude Code refuses bypassPermissions to root.
    ['--permission-mode', ...(asRoot ? ['dontAsk', '--allowedTools', tools] : ['bypassPermissions'])],
    // Without the flag, a resumed session would keep the model of its last run.
    model || !usesOwnLogin ? [`--model=${model || 'default'}`] : [],
  ].flat();
  return { argv, env: CLAUDE_ENV, stdin: withImages(facts) };
}

/** The workspace's CLAUDE.md and skills are loaded, and no MCP server. A login can be in the user's settings. */
export function settingFlags(
  { usesOwnLogin, isSandboxed, workspace }: LaunchFacts,
  settings: object,
): string[] {
  const all = { ...settings, ...(!isSandboxed && { claudeMdExcludes: notesAbove(workspace) }) };
  const sources = usesOwnLogin ? 'user,project' : 'project';
  return ['--setting-sources', sources, '--settings', JSON.stringify(all), '--strict-mcp-config'];
}

/** Claude Code also reads the CLAUDE.md of every folder above, and one of those is the user's checkout. */
function notesAbove(folder: string): string[] {
  const above = dirname(folder);
  if (above === folder) return [];
  const notes = ['CLAUDE.md', 'CLAUDE.local.md', '.claude/CLAUDE.md', '.claude/rules/**'];
  return [...notes.map((name) => join(above, name)), ...notesAbove(above)];
}

/** Claude Code attaches the files that a prompt mentions, but passes over large ones in silence. */
function withImages({ prompt, images }: LaunchFacts): string {
  if (images.length === 0) return prompt;
  const mentions = images.map((path) => `@"${path}"`).join('\n');
  return `${prompt}\n\nThese images belong to the request. Before you start, use Read on each one that is not attached.\n${mentions}\n`;
}

function readStream(mode: AgentMode, data: unknown): ParsedLine {
  const line = Line.safeParse(data).data;
  if (!line) return {};
  if (line.type === 'result') return { verdict: verdictOf(mode, line) };
  if (line.type === 'system') return { events: [{ kind: 'started', sessionId: line.session_id }] };
  const events = line.message.content.flatMap(eventsOfBlock);
  // Text in the user's turn is the CLI's own, such as the body of a skill.
  return { events: events.filter(({ kind }) => line.type === 'assistant' || kind === 'tool-result') };
}

function readPrint(mode: AgentMode, data: unknown): ParsedLine {
  const line = ResultLine.safeParse(data).data;
  if (!line) return {};
  const verdict = verdictOf(mode, line);
  const events: AgentEvent[] = line.session_id ? [{ kind: 'started', sessionId: line.session_id }] : [];
  if (verdict.kind === 'finished') events.push({ kind: 'message', text: verdict.result.summary });
  return { events, verdict };
}

function verdictOf(mode: AgentMode, line: z.infer<typeof ResultLine>): Verdict {
  // An API error has the subtype `success`, and some errors have no text but their subtype.
  if (line.is_error || line.subtype?.startsWith('error')) {
    const subtype = line.subtype === 'success' ? undefined : line.subtype;
    return failed(line.result || line.errors.join('; ') || subtype || 'Claude Code reported an error.');
  }
  if (line.structured_output) return parseResult(mode, line.structured_output, AGENTS_RESULT);
  return plainResult(line.result ?? '');
}
