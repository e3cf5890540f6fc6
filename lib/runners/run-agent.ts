import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { AgentSettings } from '../config/settings.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { AgentEnding, AgentEvent, AgentRequest, AgentRun, RunAgent } from './agent.ts';
import { runnerProblem } from './availability.ts';
import { commandResult } from './command.ts';
import { decideEnding } from './ending.ts';
import { findCli } from './find-cli.ts';
import { upstreamsOf } from './model-access.ts';
import { RUNNERS } from './registry.ts';
import { failed, plainResult } from './result.ts';
import { type Invocation, watchAgent } from './watch-agent.ts';

export interface RunnerDeps {
  sandbox: Sandbox;
  settings: AgentSettings;
  searchPath: string;
}

const MODEL_NAME = /^\P{Cc}{0,200}$/u;
const FOLDER_NAME = /^\w[\w-]{0,99}$/;

export function createAgentRunner(deps: RunnerDeps): RunAgent {
  return async (request) => {
    const sessionId = randomUUID();
    const problem = MODEL_NAME.test(request.model ?? '')
      ? await runnerProblem(request.runner, deps.settings, deps.searchPath)
      : "The model's name must be one line of at most 200 characters.";
    if (problem) return { ending: failed(problem), sessionId, argv: [], transcripts: {}, wasResumed: false };
    return run(deps.sandbox, request, await prepare(deps, request, sessionId), sessionId);
  };
}

async function prepare(
  { sandbox, settings, searchPath }: RunnerDeps,
  { runner: name, box, mode, model, timeoutMs }: AgentRequest,
  sessionId: string,
): Promise<Invocation> {
  const runner = RUNNERS[name];
  const cli = runner.cli && (await findCli(runner.cli.name, searchPath));
  const { argv, env, files } = runner.launch({
    settings,
    mode,
    model,
    sessionId,
    program: cli ? join(sandbox.locateTool(cli.mount), cli.entry) : '',
    home: sandbox.locate(box).home,
    asRoot: sandbox.kind === 'none' && process.getuid?.() === 0,
  });
  for (const [path, text] of Object.entries(files ?? {})) {
    await mkdir(dirname(join(box.home, path)), { recursive: true });
    await writeFile(join(box.home, path), text);
  }
  await sandbox.handOver(box.workspace, box.home);
  return {
    argv,
    env,
    tools: cli ? [cli.mount] : [],
    timeoutMs: Math.min(timeoutMs, (settings.timeoutSeconds[name] ?? Infinity) * 1000),
    upstreams: upstreamsOf(runner, settings),
    read: runner.createReader?.(),
  };
}

async function run(
  sandbox: Sandbox,
  request: AgentRequest,
  invocation: Invocation,
  ownSessionId: string,
): Promise<AgentRun> {
  const events: AgentEvent[] = [];
  function onEvent(event: AgentEvent): void {
    events.push(event);
    request.onEvent?.(event);
  }

  const isPlain = !invocation.read;
  if (isPlain) onEvent({ kind: 'started', sessionId: ownSessionId });
  const { stdout, ...observed } = await watchAgent(sandbox, { ...request, onEvent }, invocation);
  if (isPlain && stdout.trim()) onEvent({ kind: 'message', text: stdout.trim() });

  // Plain output has no closing line: only the exit says that it is whole.
  const plainVerdict = isPlain && observed.ending.kind === 'exited' ? plainResult(stdout) : undefined;
  let ending: AgentEnding = decideEnding({ ...observed, verdict: observed.verdict ?? plainVerdict });
  if (isPlain && ending.kind === 'finished') ending = await commandResult(sandbox, request, stdout);

  const reported = events.find((event) => event.kind === 'started')?.sessionId;
  return {
    ending,
    sessionId: reported && FOLDER_NAME.test(reported) ? reported : ownSessionId,
    argv: invocation.argv,
    wasResumed: false,
    transcripts: {
      [RUNNERS[request.runner].outputFile]: stdout,
      'events.jsonl': events.map((event) => `${JSON.stringify(event)}\n`).join(''),
      'stderr.txt': observed.stderr,
    },
  };
}
