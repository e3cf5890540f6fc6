import type { Run } from '../../api/schemas/runs.ts';

/** A run can succeed with a patch that failed its checks, or that is risky to apply. Neither earns a tick. */
export function toneOfEnding({
  status,
  outcome,
  holds,
}: Pick<Run, 'status' | 'outcome' | 'holds'>): 'good' | 'waiting' | 'bad' | 'neutral' {
  if (status !== 'succeeded') return status === 'failed' ? 'bad' : 'neutral';
  return outcome?.verification === 'failed' || holds.length > 0 ? 'waiting' : 'good';
}
