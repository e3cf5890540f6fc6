import type { Run } from '../../api/schemas/runs.ts';

export type Tone = 'neutral' | 'good' | 'bad' | 'waiting' | 'active';
type Ending = Pick<Run, 'status' | 'outcome' | 'holds' | 'reflection' | 'comparison'>;

export const VERDICT_TONES = { proven: 'good', rejected: 'bad', unproven: 'neutral' } as const;

/**
 * A run can succeed with a patch that failed its checks or is risky to apply, with proposals that
 * were rejected, or with an eval that proved nothing. None of those is shown as a success.
 */
export function toneOfEnding({ status, outcome, holds, reflection, comparison }: Ending): Tone {
  if (status !== 'succeeded') return status === 'failed' ? 'bad' : 'neutral';
  if (comparison) return VERDICT_TONES[comparison.verdict];
  if (reflection?.proposals.length === 0) return 'neutral';
  return outcome?.verification === 'failed' || holds.length > 0 || reflection?.is_rejected
    ? 'waiting'
    : 'good';
}

/** The status to show for a run. A green "Succeeded" would mislead if its proposals or candidate were rejected. */
export function shownStatus({ status, reflection, comparison }: Run): string {
  if (status !== 'succeeded') return status;
  return comparison?.verdict ?? (reflection?.is_rejected ? 'rejected' : status);
}
