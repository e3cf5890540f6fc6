import { z } from 'zod';
import { Fleet } from './fleet.ts';

export const OverviewQuery = z.object({ days: z.coerce.number().int().min(1).max(90).default(14) });

const Tally = z.object({
  spend_usd: z.number(),
  succeeded: z.int(),
  failed: z.int(),
  canceled: z.int(),
  merged: z.int().describe('Pull requests with a commit of Lathe’s'),
  closed: z.int().describe('The same, closed without a merge'),
});

export const Overview = z
  .object({
    fleet: Fleet,
    queue: z.object({
      awaiting_approval: z.int(),
      approved: z.int(),
      running: z.int(),
      waiting_for_input: z.int(),
      blocked: z.int(),
    }),
    days: z.array(Tally.extend({ day: z.iso.date() })).describe('In UTC, oldest first'),
    totals: Tally.extend({
      success_rate: z.number().nullable().describe('From 0 to 1, of the runs that succeeded or failed'),
      merge_rate: z
        .number()
        .nullable()
        .describe('From 0 to 1, of the pull requests that were merged or closed'),
    }),
    daily_budget_usd: z.number().nullable(),
  })
  .meta({ id: 'Overview' });
export type Overview = z.infer<typeof Overview>;
