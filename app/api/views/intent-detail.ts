import { runsAgent } from '../../../lib/domain/commands/table.ts';
import { type Caller, credit } from '../../../lib/domain/intent/callers.ts';
import { choicesFor } from '../../../lib/domain/intent/choices.ts';
import { type Intent, isTask, type Transition } from '../../../lib/domain/intent/intent.ts';
import { lastTransition } from '../../../lib/domain/intent/lifecycle.ts';
import { isFinished } from '../../../lib/domain/intent/states.ts';
import { planText } from '../../../lib/domain/messages/plan/plan.ts';
import type { RunReport } from '../../../lib/domain/outcome/report.ts';
import { recordOf } from '../../../lib/domain/steering/message.ts';
import type { SpriteRecord } from '../../../lib/features/fleet/records/worker-records.ts';
import type { IntentDetail, LogEntry } from '../schemas/intents.ts';
import { coverageOf } from './coverage.ts';
import { effectsOf } from './effects.ts';
import { comparisonOf } from './evals.ts';
import { briefOf, planOf, planTitle } from './intent-brief.ts';
import { reflectionOf } from './library.ts';
import { blockedReasonOf, durationOf, errorOf, holdsOf, questionOf } from './run-ending.ts';

interface Related {
  /** The patch that a request to publish is about. */
  diff: string | undefined;
  /** The Sprite that now has the name which the Intent gives. */
  namesake: SpriteRecord | undefined;
}

export function detailOf(intent: Intent, caller: Caller, { diff, namesake }: Related): IntentDetail {
  const { payload, run, retriedAs, classification, log } = intent;
  const plan = planOf(intent);
  return {
    ...briefOf(intent),
    ...effectsOf(intent, namesake),
    ...timesOf(intent),
    classification_reason: classification.reason,
    actions: choicesFor(intent, caller),
    messages: intent.messages?.map(recordOf) ?? [],
    covers: coverageOf(intent, diff !== undefined),
    input: inputOf(intent),
    diff: diff ?? null,
    commit_message: (payload.type === 'publish' && payload.hold.message) || null,
    holds: holdsOf(payload.type === 'publish' ? payload.hold : undefined),
    plan: plan
      ? {
          title: planTitle(plan),
          version: 1,
          steps: plan.steps.map((description, index) => ({ id: String(index + 1), description })),
          rendered_markdown: planText(plan),
        }
      : null,
    result: resultOf(intent),
    metadata: {
      task_id: payload.type === 'publish' ? payload.taskId : null,
      publish_intent_id: run?.gateId ?? null,
      earlier_run_id: (payload.type === 'task' && payload.inherits?.runId) || null,
      retried_as: retriedAs ?? null,
    },
    transition_log: log.map(logEntryOf),
    blocked_reason: blockedReasonOf(intent),
    pending_question: questionOf(intent),
  };
}

function inputOf(intent: Intent): IntentDetail['input'] {
  if (!isTask(intent) || !runsAgent(intent.payload.command) || intent.payload.inherits?.isFinished)
    return null;
  const { text, leftOut, images, parts = [] } = intent.payload.input;
  return {
    text,
    left_out: leftOut,
    images: images.map((name) => `/api/intents/${intent.id}/images/${name}`),
    parts: parts.map(({ source, bytes, path }) => ({
      source,
      bytes,
      path: path ? `/api/intents/${intent.id}/${path}` : null,
    })),
  };
}

function logEntryOf(transition: Transition): LogEntry {
  const { from, to, timestamp, reason } = transition;
  const { actor, token = null } = credit(transition);
  return { from, to, timestamp, actor, token, reason };
}

type Times = Record<
  `${'classified' | 'approved' | 'started' | 'blocked' | 'resumed' | 'completed'}_at`,
  string | null
>;

function timesOf({ log }: Intent): Times {
  const last = (matches: (transition: Transition) => boolean): string | null =>
    log.findLast(matches)?.timestamp ?? null;
  return {
    classified_at: last(({ to }) => to === 'classified'),
    approved_at: last(({ to }) => to === 'approved'),
    started_at: last(({ from, to }) => from === 'approved' && to === 'running'),
    blocked_at: last(({ to }) => to === 'blocked' || to === 'waiting_for_input'),
    resumed_at: last(({ from, to }) => from !== 'approved' && to === 'running'),
    completed_at: last(({ to }) => isFinished(to)),
  };
}

function resultOf(intent: Intent): IntentDetail['result'] {
  const { state, result, run } = intent;
  if (state !== 'completed' && state !== 'failed') return null;
  const { started_at } = timesOf(intent);
  const completed_at = lastTransition(intent).timestamp;
  const elapsed = started_at ? Date.parse(completed_at) - Date.parse(started_at) : null;
  return {
    status: state === 'completed' ? 'success' : 'failure',
    output: run?.report ? outputOf(run.report) : (result?.output ?? null),
    error: errorOf(intent),
    duration_ms: durationOf(intent) ?? elapsed,
    started_at,
    completed_at,
  };
}

function outputOf({ outcome, agentSummary }: RunReport): Record<string, unknown> {
  return {
    outcome: outcome.kind,
    agent_summary: agentSummary,
    ...(outcome.kind === 'reflected' && { reflection: reflectionOf(outcome) }),
    ...(outcome.kind === 'evaluated' && { comparison: comparisonOf(outcome.comparison) }),
  };
}
