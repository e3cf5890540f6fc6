import { z } from 'zod';
import { EvalRecord } from './evaluation.ts';
import { SkillReport } from './library.ts';

/** A skill's summary for a list, which passes through Redis and so leaves out what is bulky. */
export const SkillDigest = SkillReport.omit({ manifest: true, ledger: true });
export type SkillDigest = z.infer<typeof SkillDigest>;

export const EvalDigest = EvalRecord.omit({ pairs: true }).extend({
  /** Of both arms, with the reruns. */
  costUsd: z.number(),
  /** The candidate's finished trials, without the reruns. */
  trials: z.number(),
  passes: z.number(),
});
export type EvalDigest = z.infer<typeof EvalDigest>;

export function digestOfEval({ pairs, ...record }: EvalRecord): EvalDigest {
  const trials = pairs.flatMap(({ candidate, isRerun }) => (candidate && !isRerun ? candidate : []));
  return {
    ...record,
    costUsd: pairs.reduce(
      (sum, pair) => sum + (pair.baseline?.costUsd ?? 0) + (pair.candidate?.costUsd ?? 0),
      0,
    ),
    trials: trials.length,
    passes: trials.filter(({ passed }) => passed).length,
  };
}
