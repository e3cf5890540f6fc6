import { patchOf, readableDiff } from '../git/diff.ts';
import { editTree, file } from '../git/trees.ts';
import { excerpt } from '../outcome/excerpt.ts';
import type { Outcome } from '../outcome/outcome.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { AgentEnding, AgentRun } from '../runners/agent.ts';
import { exportChange } from '../workspace/export.ts';
import { type Inspection, inspectChange } from './inspect.ts';
import type { Prepared } from './prepare.ts';
import type { Work } from './progress.ts';
import type { Task, TaskPorts } from './task.ts';
import { type TaskFiles, taskFiles } from './task-files.ts';

/** How much of the agent's words, and of its diff, is kept for showing. */
const KEPT_CHARACTERS = { words: 4000, diff: 70_000 };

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
  // Thrown from here, a fault would start a second agent to meet the same fault.
  const patch = await takePatch(task, ports, prepared).catch(
    async (fault: Error): Promise<Patch> => ({
      fields: { isWithheld: false, files: excerpt([]), dropped: excerpt([]) },
      outcome: { kind: 'error', reason: await words(fault.message, ports.redactor) },
    }),
  );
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

interface Patch {
  fields: Pick<Work, 'change' | 'isWithheld' | 'files' | 'dropped'>;
  /** Set when the patch is not to be pushed, even if the agent ended well. */
  outcome?: Outcome;
  diff?: string;
  /** The dropped ones too. */
  everyEdit?: string;
}

async function takePatch(task: Task, ports: TaskPorts, prepared: Prepared): Promise<Patch> {
  const { mirror, redactor } = ports;
  const edits = { before: prepared.startTree, after: await ports.workspace.snapshot(prepared.checkout) };
  const { change, dropped } = await exportChange(mirror, edits, prepared.boundary);
  const inspection = await inspectChange(
    change,
    { policy: task.policy, filesBefore: prepared.fileCount },
    ports,
  );
  const fields = {
    isWithheld: inspection.objection !== undefined,
    files: excerpt(inspection.files),
    dropped: excerpt(dropped.map((edit) => ({ ...edit, path: redactor.redactQuickly(edit.path) }))),
  };
  if (inspection.objection?.kind === 'secret-stopped') return { fields, outcome: inspection.objection };
  return {
    fields: { ...fields, change: inspection.files.length > 0 ? change : undefined },
    outcome: outcomeOfPatch(task, inspection, (await patchOf(mirror, change)).length),
    diff: (await redactor.redact(await readableDiff(mirror, change))).slice(0, KEPT_CHARACTERS.diff),
    everyEdit: await readableDiff(mirror, edits),
  };
}

function outcomeOfPatch(
  task: Task,
  { files, objection }: Inspection,
  patchBytes: number,
): Outcome | undefined {
  if (files.length === 0) return { kind: 'unchanged' };
  if (objection) return objection;
  if (task.source.isFork) return { kind: 'handed-over', obstacle: 'fork' };
  return patchBytes > task.limits.patchBytes ? { kind: 'handed-over', obstacle: 'oversize' } : undefined;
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
  return redacted.length > KEPT_CHARACTERS.words ? `${redacted.slice(0, KEPT_CHARACTERS.words)}…` : redacted;
}

async function redactedTree({ mirror, redactor }: TaskPorts, files: Record<string, string>): Promise<string> {
  const edits = Object.entries(files).map(async ([path, text]) => file(path, await redactor.redact(text)));
  return editTree(mirror, undefined, await Promise.all(edits));
}
