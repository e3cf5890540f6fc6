import { z } from 'zod';

/** One point of a review. */
export const Finding = z.object({
  severity: z.enum(['blocker', 'major', 'minor', 'nit']),
  title: z.string(),
  detail: z.string(),
  path: z.string().optional(),
  line: z.int().positive().optional(),
  endLine: z.int().positive().optional(),
  /** The exact replacement for lines `line` to `endLine` of the head's file. Empty to delete them. */
  suggestion: z.string().optional(),
});
export type Finding = z.infer<typeof Finding>;
