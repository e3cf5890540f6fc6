import { type Intent, isTask } from '../../../lib/domain/intent/intent.ts';
import { lastTransition } from '../../../lib/domain/intent/lifecycle.ts';
import { questionIdOf } from '../../../lib/domain/intent/questions.ts';
import { isFinished } from '../../../lib/domain/intent/states.ts';
import { failureText, HOLD_RULES } from '../../../lib/domain/messages/result/outcome.ts';
import type { Hold } from '../../../lib/domain/outcome/outcome.ts';
import type { Holds, IntentDetail } from '../schemas/intents.ts';

export function questionOf(intent: Intent): IntentDetail['pending_question'] {
  const { state, run } = intent;
  const outcome = run?.report?.outcome;
  if (state !== 'waiting_for_input' || outcome?.kind !== 'needs-input') return null;
  return { id: questionIdOf(intent), prompt: outcome.question, choices: outcome.choices, default: null };
}

export function holdsOf(hold: Hold | undefined): Holds {
  return (hold?.reasons ?? []).map(({ rule, paths }) => ({
    reason: HOLD_RULES[rule],
    paths: paths.first,
    path_count: paths.total,
  }));
}

export function blockedReasonOf({ state, run }: Intent): string | null {
  const outcome = run?.report?.outcome;
  if (state !== 'blocked' || outcome?.kind !== 'held') return null;
  return outcome.hold.reasons
    .map(({ rule, paths }) => `${HOLD_RULES[rule]} ${paths.first.join(', ')}`.trim())
    .join('\n');
}

export function errorOf(intent: Intent): string | null {
  const { state, result, run } = intent;
  if (state !== 'failed') return null;
  if (run?.sequel?.kind === 'refused') return run.sequel.reason;
  const observed = isTask(intent) && run?.report ? failureText(run.report, intent.payload) : undefined;
  return result?.error ?? observed ?? lastTransition(intent).reason;
}

/** An eval's report times only its last step, which comes after the trials. */
export function durationOf(intent: Intent): number | undefined {
  const report = intent.run?.report;
  const start = intent.log.find(({ to }) => to === 'running');
  if (!report || !start || !isTask(intent) || !intent.payload.eval) return report?.durationMs;
  return isFinished(intent.state)
    ? Date.parse(lastTransition(intent).timestamp) - Date.parse(start.timestamp)
    : undefined;
}
