import { z } from 'zod';
import { excerptOf } from '../outcome/excerpt.ts';
import { Outcome } from '../outcome/outcome.ts';
import { Archival, ChangedFile, DroppedEdit } from '../outcome/report.ts';
import type { Journal } from './task.ts';

/** What the agent left. The trees that it names are in a pack beside it, so any worker can go on. */
export const Work = z.object({
  /** Set when the run's end is already certain, and nothing is to be pushed. */
  outcome: Outcome.optional(),
  agentSummary: z.string().optional(),
  change: z.object({ before: z.string(), after: z.string() }).optional(),
  /** The patch gate objects, so the patch must stay out of the archive too. */
  isWithheld: z.boolean(),
  files: excerptOf(ChangedFile),
  dropped: excerptOf(DroppedEdit),
  skillsUsed: z.array(z.string()),
  latheignore: z.string().optional(),
  /** Trees of the run's folder: what it was asked, and what it did. */
  records: z.object({ request: z.string(), session: z.string() }),
  startedAt: z.number(),
  endedAt: z.number(),
  agentMs: z.number(),
  sandbox: z.enum(['bwrap', 'none']),
});
export type Work = z.infer<typeof Work>;

const STEPS = {
  /** How many agents a crash may have interrupted. */
  starts: z.number(),
  work: Work,
  /** Without an `answer`, nobody knows whether the push landed. */
  push: z.object({
    sha: z.string(),
    parent: z.string(),
    answer: z
      .union([
        z.object({ accepted: z.literal(true) }),
        z.object({ accepted: z.literal(false), reason: z.string() }),
      ])
      .optional(),
  }),
  ending: z.object({ outcome: Outcome, at: z.number() }),
  archival: Archival,
};

type Steps = { [Name in keyof typeof STEPS]: z.infer<(typeof STEPS)[Name]> };
const SCHEMAS: { [Name in keyof Steps]: z.ZodType<Steps[Name]> } = STEPS;

export async function recall<Name extends keyof Steps>(
  journal: Pick<Journal, 'read'>,
  name: Name,
): Promise<Steps[Name] | undefined> {
  const saved = await journal.read(name);
  return saved && SCHEMAS[name].parse(JSON.parse(saved.toString()));
}

export function save<Name extends keyof Steps>(
  journal: Journal,
  name: Name,
  value: Steps[Name],
): Promise<void> {
  return journal.write({ [name]: JSON.stringify(value) });
}

export function saveWork(
  journal: Journal,
  work: Work,
  { pack, diff }: { pack: Buffer; diff: string },
): Promise<void> {
  return journal.write({ work: JSON.stringify(work), pack, diff });
}

export function recallPack(journal: Journal): Promise<Buffer | undefined> {
  return journal.read('pack');
}

/** The start of the patch, redacted, for people to read. */
export async function recallDiff(journal: Pick<Journal, 'read'>): Promise<string | undefined> {
  return (await journal.read('diff'))?.toString() || undefined;
}
