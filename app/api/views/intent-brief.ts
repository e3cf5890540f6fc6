import { isLearning, proposesPolicy } from '../../../lib/domain/commands/table.ts';
import { warningsOf } from '../../../lib/domain/intent/free-form.ts';
import {
  hasSubject,
  type Intent,
  isTask,
  repositoryName,
  type SubjectIntent,
  subjectOf,
} from '../../../lib/domain/intent/intent.ts';
import { expiryOf, lastTransition } from '../../../lib/domain/intent/lifecycle.ts';
import { sourceOfIntent } from '../../../lib/domain/intent/listings.ts';
import { doubtsAbout } from '../../../lib/domain/messages/evaluation.ts';
import { firstLine, summaryOf } from '../../../lib/domain/messages/summary.ts';
import { oneLine } from '../../../lib/domain/messages/text/markdown.ts';
import type { Plan } from '../../../lib/domain/outcome/plan.ts';
import type { IntentBrief } from '../schemas/intents.ts';

export function briefOf(intent: Intent): IntentBrief {
  const { id, state, classification, payload, run, log } = intent;
  const plan = planOf(intent);
  const updatedAt = lastTransition(intent).timestamp;
  return {
    id,
    type: payload.type,
    kind: classification.kind,
    state,
    source: sourceOfIntent(intent),
    summary: summaryOf(intent),
    classification: classification.level,
    warnings: warningsFor(intent),
    ...(hasSubject(intent) ? locationOf(intent) : { repo: null, subject: null }),
    run_id: run?.id ?? null,
    has_plan: plan !== undefined,
    plan_summary: plan && { title: planTitle(plan), step_count: plan.steps.length, version: 1 },
    expires_at: expiryOf(intent)?.toISOString() ?? null,
    inserted_at: log[0]?.timestamp ?? updatedAt,
    updated_at: updatedAt,
  };
}

export function locationOf(intent: SubjectIntent): { repo: string; subject: { name: string; url: string } } {
  const { thread, target } = intent.payload;
  const followUp = intent.run?.sequel;
  const url = target.kind === 'task' && followUp?.kind === 'pull-request' ? followUp.url : target.url;
  return { repo: repositoryName(thread.repository), subject: { name: subjectOf(intent), url } };
}

/** The one that it made, or else the one that it follows. */
export function planOf(intent: Intent): Plan | undefined {
  return isTask(intent) ? (intent.run?.report?.plan ?? intent.payload.plan) : undefined;
}

export function planTitle({ approach }: Plan): string {
  return oneLine(firstLine(approach));
}

function warningsFor({ payload }: Intent): string[] {
  if (payload.type === 'free-form') return warningsOf(payload);
  if (payload.type !== 'task') return [];
  return [
    payload.target.isFork &&
      !isLearning(payload.command) &&
      !proposesPolicy(payload.command) &&
      'The code comes from a fork.',
    payload.input.wasEdited && 'The title or description was edited after the request.',
    Boolean(payload.input.hasUnseenWords) &&
      'Someone without write access has added to an issue that it closes.',
    ...(payload.eval ? doubtsAbout(payload.eval, payload.limits.budgetUsd) : []),
  ].filter((warning) => warning !== false);
}
