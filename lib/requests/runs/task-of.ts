import type { Mode } from '../../domain/commands/spec.ts';
import { COMMAND_SPECS, isLearning } from '../../domain/commands/table.ts';
import {
  type Intent,
  isTask,
  LATHE,
  type Run,
  type SubjectIntent,
  subjectOf,
  type TaskIntent,
} from '../../domain/intent/intent.ts';
import { approverOf, startOf } from '../../domain/intent/lifecycle.ts';
import type { TaskPayload } from '../../domain/intent/payload.ts';
import { isFinished } from '../../domain/intent/states.ts';
import { agentText } from '../../domain/messages/context.ts';
import { keepsTranscripts } from '../../domain/policy/policy.ts';
import { isOrdinaryWork } from '../../task/pipeline/modes.ts';
import type { Continuation, Source, Task } from '../../task/pipeline/task.ts';

/** What a source is made from. The local commands have that too, with no Intent around it. */
type Frozen = Pick<
  TaskPayload,
  'command' | 'thread' | 'target' | 'headSha' | 'isNewBranch' | 'baseSha' | 'trunk' | 'harnessSha' | 'policy'
>;

export function sourceOf(intent: { payload: Frozen }): Source {
  const { thread, target, headSha, isNewBranch, baseSha, trunk, harnessSha, policy } = intent.payload;
  const branchRef = `refs/heads/${isNewBranch ? target.baseBranch : target.headBranch}`;
  const ref = target.kind === 'pr' && !target.aside ? `refs/pull/${thread.number}/head` : branchRef;
  const source = {
    type: target.kind,
    id: thread.slug ?? String(thread.number),
    subject: subjectOf(intent),
    url: target.url,
    head: { sha: headSha, ref, branch: target.headBranch, isNew: isNewBranch },
    base: { sha: baseSha, branch: target.baseBranch },
    trunk,
    isFork: target.isFork && !target.aside,
    control: { sha: harnessSha, branch: policy.archive.branch },
  };
  // A skill is for every later run, so it is written against the default branch.
  const onTrunk = { head: { ...trunk, ref: `refs/heads/${trunk.branch}` }, base: trunk };
  return isLearning(intent.payload.command) ? { ...source, ...onTrunk } : source;
}

export function modeOf({ payload }: TaskIntent): Mode {
  return COMMAND_SPECS[payload.command].mode;
}

/** What a frozen request comes to for the pipeline, on a worker or on the user's machine. */
export function workOf(
  payload: Frozen & Pick<TaskPayload, 'input' | 'plan'>,
): Pick<Task, 'mode' | 'source' | 'threads' | 'plan' | 'policy'> & Pick<TaskPayload, 'input'> {
  const { command, input, plan, policy } = payload;
  const { mode } = COMMAND_SPECS[command];
  // Work on another branch answers nothing on this one.
  const threads = payload.target.aside ? undefined : input.threads;
  return { mode, source: sourceOf({ payload }), input, threads, plan, policy };
}

/** The Intent in the pipeline's terms. `gate` is the run's request to publish, if it has one. */
export function taskOf(intent: TaskIntent, run: Run, gate: SubjectIntent | undefined): Task {
  const { command, flags, undoes, runner, model, limits, policy, mayPushWorkflows, repository } =
    intent.payload;
  const work = workOf(intent.payload);
  return {
    ...work,
    input: { ...work.input, text: agentText(work.input) },
    runId: run.id,
    leg: run.leg,
    continuation: continuationOf(intent, run, gate),
    workflow: COMMAND_SPECS[command].workflow,
    undoes,
    tried: intent.payload.tried,
    startedAt: intent.payload.eval && Date.parse(startOf(intent)),
    runner,
    model,
    isFresh: flags.fresh && run.leg === 1,
    limits,
    mayPushWorkflows,
    keepsTranscripts: keepsTranscripts(policy, repository.isPrivate),
    requester: intent.requester,
    approver: approverOf(intent) ?? LATHE,
  };
}

/** The run and segment whose work this segment goes on from. */
export function earlierSegmentOf(
  { payload: { inherits } }: TaskIntent,
  { id, leg }: Run,
): { id: string; leg: number } | undefined {
  return leg > 1 ? { id, leg: leg - 1 } : inherits && { id: inherits.runId, leg: inherits.leg };
}

function continuationOf(
  { payload }: TaskIntent,
  { leg, answer }: Run,
  gate: SubjectIntent | undefined,
): Continuation | undefined {
  if (leg === 1) return payload.inherits && { kind: payload.inherits.isFinished ? 'publish' : 'work-on' };
  if (answer !== undefined) return { kind: 'work-on', answer };
  const by = gate?.state === 'running' || gate?.state === 'completed' ? approverOf(gate) : undefined;
  return {
    kind: 'publish',
    approval: by && gate?.payload.type === 'publish' ? { digest: gate.payload.digest, by } : undefined,
  };
}

/** A run that has ended and is archived. Never a fork's, and never one of learning itself. */
export function hasLesson(intent: Intent | undefined): intent is TaskIntent {
  return (
    intent !== undefined &&
    isTask(intent) &&
    isFinished(intent.state) &&
    intent.run?.report?.archival.kind === 'archived' &&
    isOrdinaryWork(modeOf(intent)) &&
    !intent.run.report.merge?.isGitsOwn &&
    !intent.payload.target.isFork
  );
}
