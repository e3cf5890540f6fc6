import { z } from 'zod';

export const KINDS = ['action', 'inquiry', 'maintenance'] as const;

/** How much an Intent can do, which decides who must approve it. */
export const Classification = z.object({
  kind: z.enum(KINDS),
  level: z.enum(['safe', 'controlled', 'dangerous']),
  /** Ends the sentence "It has this level, since…". */
  reason: z.string(),
});
export type Classification = z.infer<typeof Classification>;
