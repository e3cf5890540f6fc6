import { shortSha } from '../../../lib/domain/messages/text/format.ts';
import type { EvalBrief } from '../../api/schemas/evals.ts';
import { count } from '../text/format.ts';

export function titleOf({ skills, pull_number, candidate_commit }: EvalBrief): string {
  const candidate = pull_number ? `Pull request #${pull_number}` : `Commit ${shortSha(candidate_commit)}`;
  return skills.length > 0 ? `${candidate}: ${skills.join(', ')}` : candidate;
}

export function verdictOf({ comparison, is_dry }: EvalBrief): string {
  return comparison?.verdict ?? (is_dry ? 'dry_run' : 'not_compared');
}

export function passesOf({ pass_count, trial_count }: EvalBrief): string {
  return `${pass_count} of ${count(trial_count, 'trial')} passed`;
}
