import { z } from 'zod';
import { SANDBOX_NAMES } from '../../../util/settings/sandbox-names.ts';

export const WorkerRecord = z.object({
  id: z.string(),
  host: z.string(),
  concurrency: z.int(),
  sandbox: z.enum(SANDBOX_NAMES),
  isDraining: z.boolean(),
  isDiskShort: z.boolean(),
  /** The runs whose agents have work on its machine that is not saved. */
  unsavedRuns: z.array(z.string()).optional(),
  seenAt: z.iso.datetime(),
});
export type WorkerRecord = z.infer<typeof WorkerRecord>;

/** What its worker last observed of a Sprite. With none of it, the Sprite is cold. */
export const Holding = z.object({
  status: z.enum(['cold', 'warm', 'running']),
  /** One that is waking is still cold, but has taken a slot. */
  activity: z.enum(['task', 'exec', 'wake']).optional(),
  repository: z.object({ id: z.number(), name: z.string() }).optional(),
  /** The thread whose checkout lies ready in it. */
  subject: z.string().optional(),
  runId: z.string().optional(),
  /** A command has run in it, so its files are somebody's work. No task takes it or its place. */
  isReserved: z.boolean().optional(),
  /** When an idle one goes cold, unless it is used again. */
  coldAt: z.iso.datetime().optional(),
});
export type Holding = z.infer<typeof Holding>;

export const SpriteRecord = z.object({
  name: z.string(),
  /** An operator created or tagged it, so it outlives its worker. */
  isKept: z.boolean(),
  tags: z.record(z.string(), z.string()),
  /** A cold Sprite may move to another. */
  worker: z.string().optional(),
  holding: Holding,
  failureCount: z.int(),
  lastError: z.string().optional(),
  observedAt: z.iso.datetime().optional(),
  /** Tells it from an earlier or later Sprite of its name. */
  startedAt: z.iso.datetime(),
  updatedAt: z.iso.datetime(),
});
export type SpriteRecord = z.infer<typeof SpriteRecord>;

/** The live workers, and every Sprite by name. */
export interface Census {
  workers: WorkerRecord[];
  sprites: SpriteRecord[];
}
