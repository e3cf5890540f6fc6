import { editTree, file } from '../git/trees.ts';
import { excerpt } from '../outcome/excerpt.ts';
import type { Outcome } from '../outcome/outcome.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { AgentEnding, AgentRun } from '../runners/agent.ts';
import { type Patch, takePatch } from './patch.ts';
import type { Prepared } from './prepare.ts';
import type { Work } from './progress.ts';
import { Interruption, type Task, type TaskPorts } from './task.ts';
import { type TaskFiles, taskFiles } from './task-files.ts';

const PATCH_ATTEMPTS = 3;
/** Of each thing that the agent says. The transcript has the rest. */
const KEPT_CHARACTERS = 4000;

/** Work that is ready to be saved. */
export interface Draft {
  work: Work;
  diff: string;
}

export interface Session {
  run: AgentRun;
  prepared: Prepared;
  files: TaskFiles;
  skillsUsed: string[];
  startedAt: number;
  agentMs: number;
}

/** For a run in which no agent got to work. */
export async function emptyWork(
  task: Task,
  ports: TaskPorts,
  outcome: Outcome,
  startedAt: number,
): Promise<Draft> {
  const records = {
    request: await redactedTree(ports, taskFiles(task)),
    session: await redactedTree(ports, {}),
  };
  const nothing = { isWithheld: false, files: excerpt([]), dropped: excerpt([]), skillsUsed: [], agentMs: 0 };
  return {
    work: { ...nothing, outcome, records, startedAt, endedAt: Date.now(), sandbox: ports.sandbox },
    diff: '',
  };
}

/** Turns what an agent left, however it ended, into work that can be saved. */
export async function collectWork(task: Task, ports: TaskPorts, session: Session): Promise<Draft> {
  const { run, prepared, startedAt, agentMs } = session;
  const stopped = await outcomeOfAgent(run.ending, ports.redactor);
  const patch = await insistOnPatch(task, ports, prepared);
  const hasSecret = patch.outcome?.kind === 'secret-stopped';
  const transcripts = Object.entries(task.keepsTranscripts && !hasSecret ? run.transcripts : {}).map(
    ([name, text]) => [`sessions/${run.sessionId}/runner/${task.runner}/${name}`, text],
  );
  const work: Work = {
    ...patch.fields,
    outcome: hasSecret ? patch.outcome : (stopped ?? patch.outcome),
    agentSummary:
      run.ending.kind === 'finished' ? await words(run.ending.result.summary, ports.redactor) : undefined,
    skillsUsed: session.skillsUsed,
    latheignore: prepared.latheignore,
    records: {
      request: await redactedTree(ports, session.files),
      session: await redactedTree(ports, {
        ...Object.fromEntries(transcripts),
        ...(patch.everyEdit && { 'patches/task-branch.diff': patch.everyEdit }),
      }),
    },
    startedAt,
    endedAt: Date.now(),
    agentMs,
    sandbox: ports.sandbox,
  };
  return { work, diff: patch.diff ?? '' };
}

/** Tries again here, while the workspace is there. A fault that was thrown would start a second agent. */
async function insistOnPatch(task: Task, ports: TaskPorts, prepared: Prepared): Promise<Patch> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await takePatch(task, ports, prepared);
    } catch (fault) {
      if (attempt < PATCH_ATTEMPTS) continue;
      if (ports.signal.reason instanceof Interruption) throw ports.signal.reason;
      return {
        fields: { isWithheld: false, files: excerpt([]), dropped: excerpt([]) },
        outcome: { kind: 'error', reason: await words((fault as Error).message, ports.redactor) },
      };
    }
  }
}

async function outcomeOfAgent(ending: AgentEnding, redactor: Redactor): Promise<Outcome | undefined> {
  if (ending.kind === 'aborted') return { kind: 'canceled' };
  if (ending.kind === 'limit-hit') return ending;
  if (ending.kind === 'failed') return { kind: 'agent-failed', reason: await words(ending.reason, redactor) };
  const { status, question = '', choices = [] } = ending.result;
  if (status === 'done') return undefined;
  if (status === 'gave_up') return { kind: 'gave-up' };
  const offered = await Promise.all(choices.slice(0, 10).map((choice) => words(choice, redactor)));
  return { kind: 'needs-input', question: await words(question, redactor), choices: offered };
}

/** Redacted before it is cut, since half a secret is not recognised. */
async function words(text: string, redactor: Redactor): Promise<string> {
  const redacted = await redactor.redact(text.trim());
  return redacted.length > KEPT_CHARACTERS ? `${redacted.slice(0, KEPT_CHARACTERS)}…` : redacted;
}

async function redactedTree({ mirror, redactor }: TaskPorts, files: Record<string, string>): Promise<string> {
  const edits = Object.entries(files).map(async ([path, text]) => file(path, await redactor.redact(text)));
  return editTree(mirror, undefined, await Promise.all(edits));
}
