import { z } from 'zod';
import { ServicesReport } from './services.ts';
import { ToolUse } from './tools.ts';

/** What a check is for, in the order in which they run. Only tests can verify a patch. */
export const CheckKind = z.enum(['build', 'test', 'types', 'lint']);
export type CheckKind = z.infer<typeof CheckKind>;

/** A shell line that Lathe ran itself. */
export const CommandResult = z.object({
  command: z.string(),
  /** Absent if it passed. Otherwise such as `exited with code 1`, or `reached the time limit`. */
  failure: z.string().optional(),
  /** The end of its stdout and stderr together. */
  output: z.string(),
  ms: z.number(),
});
export type CommandResult = z.infer<typeof CommandResult>;

/** A project that could not be set up, and that the run went on without. */
export const UnreadyProject = z.object({ project: z.string(), folder: z.string(), failed: CommandResult });
export type UnreadyProject = z.infer<typeof UnreadyProject>;

/** What the commands had, however setup went. */
const given = {
  tools: z.array(ToolUse).optional(),
  services: ServicesReport.optional(),
  unready: z.array(UnreadyProject).optional(),
};

export const SetupReport = z.discriminatedUnion('status', [
  z.object({ status: z.literal('none'), ...given }),
  z.object({ status: z.enum(['installed', 'cached']), commands: z.array(z.string()), ...given }),
  z.object({ status: z.literal('failed'), failed: CommandResult, ...given }),
]);
export type SetupReport = z.infer<typeof SetupReport>;
