import { z } from 'zod';

/** The workflow that a plan follows. `source` is its file on the control branch. */
export const ChosenWorkflow = z.object({
  id: z.string(),
  version: z.number(),
  source: z.string(),
  reason: z.string(),
});
export type ChosenWorkflow = z.infer<typeof ChosenWorkflow>;

/** A plan: the agent's words, redacted and bounded, with what Lathe knows of the harness beside them. */
export const Plan = z.object({
  runId: z.string(),
  /** The commit that it was made for. */
  headSha: z.string(),
  /** Absent if the agent named none that the harness has. */
  workflow: ChosenWorkflow.optional(),
  /** The projects that are checked, and the ids of verification profiles. */
  profiles: z.array(z.string()),
  /** Markdown. */
  approach: z.string(),
  steps: z.array(z.string()),
  /** A path that ends in `/` stands for all below it. With none, the plan sets no scope. */
  files: z.array(z.object({ path: z.string(), change: z.string() })),
  acceptance: z.array(z.string()),
  risks: z.array(z.string()),
});
export type Plan = z.infer<typeof Plan>;
