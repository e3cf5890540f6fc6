import { z } from 'zod';
import { Verdict } from './evaluation.ts';
import { ACTIONS } from './proposal.ts';
import { Counts, Layer } from './skill-use.ts';

/** A line of `.ledger.jsonl`. docs/using/learning.md describes the format. */
export const LedgerLine = z.object({
  lathe: z.literal(1),
  at: z.iso.datetime(),
  action: z.enum(ACTIONS),
  reason: z.string(),
  evidence: z.string(),
  /** The run that the evidence is from. */
  run: z.string().optional(),
  /** The run that proposed it. */
  by: z.string().optional(),
  /** The subjects and ids of all that the proposer read, and when the last of those runs ended. */
  sources: z.array(z.string()).optional(),
  until: z.iso.datetime().optional(),
  absorbs: z.array(z.string()).optional(),
  absorbed_into: z.string().optional(),
});
export type LedgerLine = z.infer<typeof LedgerLine>;

/** The last two are due for the archive. A person's own skill is `unmanaged`. */
export const SKILL_STATES = ['unmanaged', 'archived', 'probation', 'mature', 'unused', 'surplus'] as const;
export type SkillState = (typeof SKILL_STATES)[number];

const Outcomes = z.object({ runs: z.number(), succeeded: z.number() });

/** What `lathe skills list --json` prints of a skill. */
export const SkillReport = z.object({
  name: z.string(),
  layer: Layer,
  state: z.enum(SKILL_STATES),
  category: z.string(),
  description: z.string(),
  /** Since it was made, or last restored. */
  use: Counts.extend({ updates: z.number() }),
  /** The requests after which its probation ends. */
  maturity: z.number(),
  /** Of the `process` runs that were offered it: those that loaded it, and those that did not. */
  outcomes: z.object({ with: Outcomes, without: Outcomes }),
  /** Of the newest comparison of this very text. */
  verdict: Verdict,
  eval: z.string().optional(),
  manifest: z.string(),
  ledger: z.array(LedgerLine),
});
export type SkillReport = z.infer<typeof SkillReport>;

/** A skill's summary for a list, which passes through Redis and so leaves out what is bulky. */
export const SkillDigest = SkillReport.omit({ manifest: true, ledger: true });
export type SkillDigest = z.infer<typeof SkillDigest>;
