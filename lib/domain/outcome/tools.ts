import { z } from 'zod';

/** A program that a project's commands were to have. */
export const ToolUse = z.object({
  program: z.string(),
  /** That of the project. Absent for the root. */
  folder: z.string().optional(),
  origin: z.enum(['worker', 'installed', 'missing']),
  version: z.string().optional(),
  /** The version as it was written, and where. */
  asked: z.object({ version: z.string(), file: z.string() }).optional(),
  /** What was asked for could not be had. */
  isStandIn: z.boolean().optional(),
});
export type ToolUse = z.infer<typeof ToolUse>;
