import { randomUUID } from 'node:crypto';
import { onceThereIsRoom } from '../../util/full-disk.ts';
import { jsonLines } from '../../util/json.ts';
import { isSteerable } from '../../util/settings/runner-names.ts';
import type { AgentEnding, AgentEvent, AgentRequest, AgentRun, RunAgent } from './agent.ts';
import { runnerProblem } from './availability.ts';
import { commandResult } from './command.ts';
import { openConversation, type Session, takeConversation } from './conversation.ts';
import { decideEnding } from './ending.ts';
import { homeFiles, type Invocation, invocationOf, type RunnerDeps } from './invocation.ts';
import { KeptEvents } from './kept-output.ts';
import { failedServers, readyServers } from './mcp.ts';
import { RUNNERS } from './registry.ts';
import { failed, plainResult } from './result.ts';
import type { ServerFailures } from './runner.ts';
import { MessageRelay } from './steering.ts';
import { watchAgent } from './watch-agent.ts';

/** One start of the agent. */
interface Attempt extends Omit<AgentRun, 'conversation'> {
  reachedModel: boolean;
  serverFailures: ServerFailures;
}

const ONE_SHORT_LINE = /^\P{Cc}{0,200}$/u;
const FOLDER_NAME = /^\w[\w-]{0,99}$/;
const FRESH_ADVICE =
  'This run resumed an earlier conversation. If it fails again, start a new one with --fresh.';

export function createAgentRunner(deps: RunnerDeps): RunAgent {
  return async (request) => {
    const problem = ONE_SHORT_LINE.test(request.model ?? '')
      ? await runnerProblem(request.runner, deps.settings, deps.searchPath, deps)
      : "The model's name must be one line of at most 200 characters.";
    if (problem) {
      return {
        ending: failed(problem),
        sessionId: randomUUID(),
        argv: [],
        events: [],
        transcripts: {},
        wasResumed: false,
      };
    }
    const { runner, sandbox } = request;
    const { sessions, eventsInSession } = RUNNERS[runner];
    const earlier =
      sessions && request.conversation && (await openConversation(request.conversation, runner));
    const run = await takeTurn(deps, request, earlier);
    // The agent's work is worth more than its memory of it.
    const conversation = await takeConversation(sandbox, runner, run.sessionId).catch(() => undefined);
    const session = eventsInSession && conversation && (await openConversation(conversation, runner));
    if (!session) return { ...run, conversation };
    const newLines = session.lines.subarray(run.wasResumed ? earlier?.lines.length : 0);
    return { ...run, events: eventsInSession(newLines.toString()), conversation };
  };
}

async function takeTurn(deps: RunnerDeps, request: AgentRequest, earlier?: Session): Promise<AgentRun> {
  const { servers, absent } = await readyServers(request);
  const relay = new MessageRelay(isSteerable(request.runner) ? request.steering : undefined);
  const attempted = resumeOrStart(deps, { ...request, mcpServers: servers }, relay, earlier);
  const { reachedModel: _, serverFailures, ...run } = await attempted.finally(() => relay.close());
  return { ...run, absentServers: [...absent, ...(await failedServers(request, servers, serverFailures))] };
}

async function resumeOrStart(
  deps: RunnerDeps,
  request: AgentRequest,
  relay: MessageRelay,
  earlier?: Session,
): Promise<Attempt> {
  const invocation = await invocationOf(deps, request, earlier?.id);
  await request.sandbox.writeFiles('home', homeFiles(request.runner, invocation, earlier));
  await request.dependencyEnv?.copyIn();
  const startedAt = Date.now();
  const first = await attempt(request, invocation, relay);
  if (!earlier || first.ending.kind !== 'failed') return first;
  if (first.reachedModel) {
    return { ...first, ending: { kind: 'failed', reason: `${first.ending.reason}\n\n${FRESH_ADVICE}` } };
  }
  const timeoutMs = Math.max(0, invocation.timeoutMs - (Date.now() - startedAt));
  const second = await attempt(request, await invocationOf(deps, { ...request, timeoutMs }), relay);
  return { ...second, transcripts: { ...second.transcripts, 'not-resumed.txt': first.ending.reason } };
}

async function attempt(request: AgentRequest, invocation: Invocation, relay: MessageRelay): Promise<Attempt> {
  const kept = new KeptEvents();
  function onEvent(event: AgentEvent): void {
    kept.add(event);
    request.onEvent?.(event);
  }

  const { outputFile, readRecord } = RUNNERS[request.runner];
  const isPlain = !invocation.reader && !readRecord;
  if (isPlain) onEvent({ kind: 'started', sessionId: invocation.sessionId });
  const { stdout, reachedModel, serverFailures, ...observed } = await watchAgent(
    { ...request, onEvent },
    invocation,
    relay,
  );
  if (isPlain && stdout.trim()) onEvent({ kind: 'message', text: stdout.trim() });

  // Plain output has no closing line: only the exit says that it is whole.
  const plainVerdict = isPlain && observed.ending.kind === 'exited' ? plainResult(stdout) : undefined;
  const session = await readRecord?.(request, observed);
  session?.events.forEach(onEvent);
  let ending: AgentEnding =
    session?.ending ?? decideEnding({ ...observed, verdict: observed.verdict ?? plainVerdict });
  if (isPlain && ending.kind === 'finished')
    ending = await onceThereIsRoom(request.signal, () => commandResult(request, stdout));

  const events = kept.all;
  const reported = events.find((event) => event.kind === 'started')?.sessionId;
  const sessionId = reported && FOLDER_NAME.test(reported) ? reported : invocation.sessionId;
  return {
    ending,
    sessionId,
    argv: invocation.argv,
    events,
    transcripts: {
      ...(outputFile ? { [outputFile]: stdout } : session?.transcripts),
      'events.jsonl': jsonLines(events),
      'stderr.txt': observed.stderr,
    },
    wasResumed: invocation.resumes && sessionId === invocation.sessionId,
    reachedModel,
    serverFailures,
  };
}
