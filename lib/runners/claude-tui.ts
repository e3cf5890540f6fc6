import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { shellWord } from '../messages/format.ts';
import type { AgentEvent } from './agent.ts';
import { CLAUDE, CLAUDE_ENV, settingFlags, TOOLS } from './claude.ts';
import { RESULT_FILE } from './command.ts';
import { parseJsonObject, resultSchema } from './result.ts';
import type { Launch, LaunchFacts, Runner } from './runner.ts';

/** In the home folder. */
export const RECORDER = 'lathe/tui-recorder.mjs';
export const HOOK_LOG = 'hooks.jsonl';

const HOOKED_EVENTS = [
  ...['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure'],
  ...['SubagentStart', 'SubagentStop', 'PreCompact', 'Stop', 'StopFailure', 'SessionEnd'],
];

/** The brief itself could be too long for an argument, and would show in `ps`. */
const FIRST_PROMPT = 'Do what @.lathe/brief.md says. If that file is not attached, read it first.';

/** Claude Code asks before it uses a key, and remembers the answer by the key's last 20 characters. */
const APPROVE_KEY = `sed "s/KEY_END/$(printf %s "$ANTHROPIC_API_KEY" | tail -c 20)/" "$HOME/lathe/claude.json" >"$HOME/.claude.json" && exec "$@"`;

export const claudeTui: Runner = { cli: CLAUDE, isInteractive: true, launch };

function launch(facts: LaunchFacts): Launch {
  const { program, home, workspace, mode, model, sessionId, resumes, isSandboxed, usesOwnLogin } = facts;
  const hook = { type: 'command', command: `node ${shellWord(`${home}/${RECORDER}`)} note` };
  const hooks = Object.fromEntries(HOOKED_EVENTS.map((event) => [event, [{ hooks: [hook] }]]));
  const guidance =
    'A person is at this terminal, so ask when something is unclear. Each time that you have finished, write your ' +
    `whole result to ${RESULT_FILE}, even where you may change nothing else, and tell the person that /exit ` +
    `hands the work back to Lathe. The file's JSON Schema: ${resultSchema(mode, { strict: false })}`;
  const argv = [
    usesOwnLogin ? [] : ['sh', '-c', APPROVE_KEY, 'sh'],
    [program, FIRST_PROMPT, resumes ? '--resume' : '--session-id', sessionId],
    ['--append-system-prompt', guidance],
    settingFlags(facts, { hooks, disableAllHooks: false, skipDangerousModePermissionPrompt: isSandboxed }),
    ['--tools', `${TOOLS},AskUserQuestion`],
    // With no box around it, the person decides on each command.
    ['--permission-mode', isSandboxed ? 'bypassPermissions' : 'acceptEdits'],
    model ? [`--model=${model}`] : [],
  ].flat();
  const firstStart = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ['KEY_END'], rejected: [] },
    projects: { [workspace]: { hasTrustDialogAccepted: true } },
  };
  const files = {
    [RECORDER]: readFileSync(new URL('./tui-recorder.mjs', import.meta.url), 'utf8'),
    'lathe/claude.json': JSON.stringify(firstStart),
  };
  return { argv, env: { ...CLAUDE_ENV, CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' }, stdin: '', files };
}

const Hook = z.object({
  event: z.string(),
  session_id: z.string(),
  payload: z.object({
    tool_use_id: z.string().default(''),
    tool_name: z.string().default(''),
    tool_input: z.unknown().optional(),
    tool_response: z.unknown().optional(),
    error: z.string().optional(),
    last_assistant_message: z.string().default(''),
  }),
});
type Hook = z.infer<typeof Hook>;

/** Where the agent was when the person left. */
export type LastTurn = { kind: 'ended' | 'failed'; said: string } | { kind: 'cut-short' } | { kind: 'none' };

export function readHooks(log: string): { events: AgentEvent[]; lastTurn: LastTurn } {
  const hooks = log.split('\n').flatMap((line) => Hook.safeParse(parseJsonObject(line)).data ?? []);
  const sessionId = hooks.at(-1)?.session_id;
  const started: AgentEvent[] = sessionId ? [{ kind: 'started', sessionId }] : [];
  return { events: [...started, ...hooks.flatMap(eventsOf)], lastTurn: lastTurnIn(hooks) };
}

function lastTurnIn(hooks: Hook[]): LastTurn {
  const last = hooks.findLast(({ event }) => ['UserPromptSubmit', 'Stop', 'StopFailure'].includes(event));
  if (!last) return { kind: 'none' };
  if (last.event === 'UserPromptSubmit') return { kind: 'cut-short' };
  const { last_assistant_message: message, error = '' } = last.payload;
  return { kind: last.event === 'Stop' ? 'ended' : 'failed', said: message || error };
}

function eventsOf({ event, payload }: Hook): AgentEvent[] {
  const { tool_use_id: id, tool_name: tool, tool_input: input, error } = payload;
  if (event === 'PreToolUse') return [{ kind: 'tool-call', id, tool, input }];
  if (event === 'Stop') return [{ kind: 'message', text: payload.last_assistant_message }];
  if (!event.startsWith('PostToolUse')) return [];
  const output = error ?? JSON.stringify(payload.tool_response ?? '');
  return [{ kind: 'tool-result', id, isError: event === 'PostToolUseFailure', output }];
}
