import { z } from 'zod';
import { SetupReport } from '../../../domain/outcome/commands.ts';
import type { Sandbox } from '../../../infra/sandbox/sandbox.ts';

/** What a later process needs to collect an agent's work, while a sandbox has the only copy. */
export const TurnNote = z.object({
  /** Of the saved work that the agent began from. */
  turns: z.number(),
  /** Those that counted as crashes before this one. */
  starts: z.number(),
  commit: z.hash('sha1'),
  startTree: z.hash('sha1'),
  files: z.object({ 'task.json': z.string(), 'brief.md': z.string(), 'invocation.json': z.string() }),
  /** `leftovers` are the patterns of the build artifacts. */
  dependencies: z.object({ report: SetupReport, leftovers: z.array(z.string()) }).optional(),
  /** As the agent gave it. */
  sessionId: z.guid().optional().catch(undefined),
  wasStopped: z.boolean().optional(),
});
export type TurnNote = z.infer<typeof TurnNote>;

/** A sandbox that an earlier attempt at this run left on this machine. */
export interface UnsavedSandbox {
  note: TurnNote;
  /** Takes it from the worker that had it, which may be dead or only frozen. */
  take(): Promise<Sandbox>;
  discard(): Promise<void>;
}

/** This machine's disk, as one segment of one run uses it for work that the journal does not have yet. */
export interface Unsaved {
  /** From now on the run's sandbox is kept, however this process ends. */
  begin(note: TurnNote): Promise<void>;
  amend(facts: Pick<TurnNote, 'sessionId' | 'wasStopped'>): Promise<void>;
  /** The sandbox has nothing more to save. */
  end(): Promise<void>;
  /** The newest that began from that many turns. Any other would undo what has been saved since. */
  find(turns: number): Promise<UnsavedSandbox | undefined>;
}
