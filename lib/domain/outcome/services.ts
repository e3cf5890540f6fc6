import { z } from 'zod';

/** What Lathe does not start or set. `why` follows its name, and has only Lathe's words. `because` is the file that asks for it. */
export const LeftOut = z.object({ what: z.string(), why: z.string(), because: z.string().optional() });
export type LeftOut = z.infer<typeof LeftOut>;

/** The servers that a run's commands had. */
export const ServicesReport = z.object({
  started: z.array(
    z.object({
      name: z.string(),
      version: z.string(),
      /** The version or the server that was asked for, if that could not be had. */
      wanted: z.string().optional(),
      /** The file that asks for it. */
      because: z.string(),
    }),
  ),
  leftOut: z.array(LeftOut.extend({ log: z.string().optional() })),
});
export type ServicesReport = z.infer<typeof ServicesReport>;
