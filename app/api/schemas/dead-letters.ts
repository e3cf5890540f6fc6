import { z } from 'zod';
import { Timestamp } from './common.ts';

export const DeadLetter = z
  .object({
    id: z.string(),
    queue: z.string().describe("A queue's name, `timers`, or `inbox` for a message to a worker"),
    group: z.string().describe('For `inbox`, the worker. Empty for `timers`'),
    raw: z.string().describe('The stored text, with its JSON escapes undone, and redacted'),
    reason: z.string(),
    at: Timestamp,
  })
  .meta({ id: 'DeadLetter' });
export type DeadLetter = z.infer<typeof DeadLetter>;
