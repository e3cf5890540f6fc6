import { z } from 'zod';
import { BlockedHost } from './blocked-host.ts';
import { CommandResult } from './commands.ts';

/** What Lathe saw when it ran the checks on one tree. Its text is redacted. */
export const Verification = z.object({
  status: z.enum(['passed', 'failed', 'not_verified']),
  tree: z.string(),
  /** The commit that the patch was applied to. */
  onto: z.string(),
  /** Where the commands came from. With none, from the policy. */
  profiles: z.array(z.object({ id: z.string(), version: z.number(), source: z.string() })),
  /** Only the last can be a failure. */
  results: z.array(CommandResult),
  /** After a failure: how the same commit fares without the patch. */
  withoutPatch: z.enum(['passed', 'failed', 'not_verified']).optional(),
  /** The agent's turn that left the tree. */
  turn: z.number().optional(),
  /** The failure is Lathe's, and none of the patch's. */
  couldNotRun: z.boolean().optional(),
  blocked: z.array(BlockedHost),
});
export type Verification = z.infer<typeof Verification>;

export const TestEdit = z.object({ path: z.string(), edit: z.enum(['deleted', 'fewer', 'config']) });
export type TestEdit = z.infer<typeof TestEdit>;

/** What came of sending failures back to the agent. */
export const Repairs = z.object({
  rounds: z.number(),
  /** The agent holds the failure to be older than its work, and outside the request. */
  saysFailureIsOld: z.boolean(),
  /** Why there was no further round, though the policy allowed one. */
  stoppedBy: z.string().optional(),
});
export type Repairs = z.infer<typeof Repairs>;

export function failureIn(verification: Verification | undefined): CommandResult | undefined {
  return verification?.results.find(({ failure }) => failure);
}
