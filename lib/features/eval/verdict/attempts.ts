import {
  countedIn,
  type EvalPlan,
  type EvalRecord,
  fewestToProve,
} from '../../../domain/outcome/evaluation.ts';
import { verdictOnGain } from './verdict.ts';

type Candidate = Pick<EvalPlan, 'candidate' | 'skills' | 'fingerprints'>;

/** By each name that a candidate has gone under: the number of the last attempt that could have proven it. */
type LastAttempts = Map<string, number>;

/** Only such an eval has a verdict. */
export function isComparison({ plan, isDry }: Pick<EvalRecord, 'plan' | 'isDry'>): boolean {
  return plan.baseline !== undefined && !isDry;
}

/** The number that an eval of the candidate would get, if it started after all of these. */
export function nextAttempt(records: EvalRecord[], candidate: Candidate): number {
  return after(tally(records).last, candidate);
}

/**
 * Gives no two attempts at one candidate the same number. A record may have none, or share its own with
 * one from a clone that was offline. A proof that is too weak for its true number is withdrawn.
 */
export function numberAttempts(records: EvalRecord[]): EvalRecord[] {
  const { attempts } = tally(records);
  return records.map((record) => {
    const { plan, comparison } = record;
    const attempt = attempts.get(record);
    if (attempt === undefined) return record;
    const judged = comparison?.verdict === 'proven' && {
      ...comparison,
      ...verdictOnGain(comparison, attempt),
    };
    const isWithdrawn = judged && judged.verdict !== 'proven';
    return { ...record, plan: { ...plan, attempt }, comparison: isWithdrawn ? judged : comparison };
  });
}

function tally(records: EvalRecord[]): { attempts: Map<EvalRecord, number>; last: LastAttempts } {
  const attempts = new Map<EvalRecord, number>();
  const last: LastAttempts = new Map();
  const inOrder = records
    .filter(isComparison)
    .sort((a, b) => (a.plan.attempt ?? 0) - (b.plan.attempt ?? 0) || a.startedAt.localeCompare(b.startedAt));
  for (const record of inOrder) {
    const { plan } = record;
    const attempt = Math.max(plan.attempt ?? 1, after(last, plan));
    attempts.set(record, attempt);
    // One that is too small to prove anything, such as a look for regressions, is no chance of a false proof.
    if (countedIn(plan) >= fewestToProve(attempt)) for (const name of namesOf(plan)) last.set(name, attempt);
  }
  return { attempts, last };
}

function after(last: LastAttempts, candidate: Candidate): number {
  return 1 + Math.max(...namesOf(candidate).map((name) => last.get(name) ?? 0));
}

/** Two evals are of one candidate if they share any of these. */
function namesOf({ candidate, skills, fingerprints = [] }: Candidate): string[] {
  return [candidate, ...skills.map(({ version }) => version), ...fingerprints];
}
