import { z } from 'zod';
import { parseJsonObject } from '../../util/json.ts';
import type { AgentEvent, AgentMode, Verdict } from './agent.ts';
import { AGENTS_RESULT, failed, parseResult, plainResult, resultSchema } from './result.ts';
import type { Launch, LaunchFacts, ParsedLine, Runner } from './runner.ts';

const CONFIG = `model_provider = "lathe"
check_for_update_on_startup = false
web_search = "disabled"
# A login shell would reset the sandbox's PATH.
allow_login_shell = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
apps = false
hooks = false
image_generation = false
omit_skill_descriptions = false
plugins = false
unbounded_connection_retries = false

[model_providers.lathe]
name = "lathe"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`;

/** Codex takes its URL from its config file alone, and the URL is known only once the sandbox is up. */
const WRITE_CONFIG = `{ cat "$CODEX_HOME/base.toml" && printf 'base_url = "%s"\\n' "$OPENAI_BASE_URL"; } >"$CODEX_HOME/config.toml" && exec "$@"`;

const Item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent_message'), text: z.string() }),
  z.object({
    type: z.literal('command_execution'),
    id: z.string(),
    command: z.string(),
    aggregated_output: z.string().default(''),
    exit_code: z.number().nullish(),
  }),
  z.object({ type: z.literal('file_change'), id: z.string(), changes: z.unknown(), status: z.string() }),
]);
type Item = z.infer<typeof Item>;

/** `error` lines are left out: they also announce retries. */
const Line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.enum(['item.started', 'item.completed']), item: Item }),
  z.object({ type: z.literal('turn.completed') }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
]);

export const codexExec: Runner = {
  cli: { name: 'codex', npmPackage: '@openai/codex' },
  // The name must hold a time, but any will do.
  sessions: {
    folder: '.codex/sessions',
    fileOf: (id) => `2000/01/01/rollout-2000-01-01T00-00-00-${id}.jsonl`,
  },
  outputFile: 'stdout.jsonl',
  launch,
  createReader,
};

function launch(facts: LaunchFacts): Launch {
  const { program, home, variables, mode, model = variables.LATHE_CODEX_MODEL, sessionId, resumes } = facts;
  const argv = [
    facts.usesOwnLogin ? [] : ['sh', '-c', WRITE_CONFIG, 'sh'],
    [program, 'exec', ...(resumes ? ['resume'] : [])],
    facts.images.map((path) => `--image=${path}`),
    ['--json', '--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox'],
    ['--output-schema', `${home}/.codex/result-schema.json`],
    model ? [`--model=${model}`] : [],
    resumes ? [sessionId, '-'] : ['-'],
  ].flat();
  const files = {
    '.codex/base.toml': CONFIG,
    '.codex/result-schema.json': resultSchema(mode, { strict: true }),
  };
  const env: Launch['env'] = facts.usesOwnLogin ? {} : { CODEX_HOME: `${home}/.codex` };
  return { argv, env, stdin: facts.prompt, files };
}

function createReader(mode: AgentMode): (data: unknown) => ParsedLine {
  const announced = new Set<string>();
  let lastMessage = '';

  function eventsOf(item: Item, completed: boolean): AgentEvent[] {
    if (item.type === 'agent_message') {
      if (!completed) return [];
      lastMessage = item.text;
      return [{ kind: 'message', text: item.text }];
    }
    const { id, type: tool } = item;
    const [input, isError, output] =
      item.type === 'command_execution'
        ? [{ command: item.command }, item.exit_code !== 0, item.aggregated_output]
        : [{ changes: item.changes }, item.status !== 'completed', ''];
    // A quick tool is reported only once it has ended.
    const events: AgentEvent[] = announced.has(id) ? [] : [{ kind: 'tool-call', id, tool, input }];
    announced.add(id);
    if (completed) events.push({ kind: 'tool-result', id, isError, output });
    return events;
  }

  return (data) => {
    const line = Line.safeParse(data).data;
    if (!line) return {};
    if (line.type === 'thread.started') return { events: [{ kind: 'started', sessionId: line.thread_id }] };
    if (line.type === 'turn.completed') return { verdict: verdictOf(mode, lastMessage) };
    if (line.type === 'turn.failed') return { verdict: failed(line.error.message) };
    return { events: eventsOf(line.item, line.type === 'item.completed') };
  };
}

/** Codex sends the schema to the model, but does not check the answer against it. */
function verdictOf(mode: AgentMode, message: string): Verdict {
  const value = parseJsonObject(message);
  return value ? parseResult(mode, value, AGENTS_RESULT) : plainResult(message);
}
