import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { Policy } from '../../domain/policy/policy.ts';
import type { Meter } from '../../infra/proxy/meter.ts';
import { ignoreMissing } from '../../util/files.ts';
import { entriesIn } from '../../util/json.ts';
import type { LocalProject } from '../project.ts';

const Entry = z.object({ clone: z.string(), usd: z.number() });

/** Counts into a file for the day, which all of this user's local runs append to. */
export function dailyMeter({ settings, clone }: LocalProject, policy: Policy): Meter {
  const today = (): string =>
    join(settings.dataDir, 'spending', `${new Date().toISOString().slice(0, 10)}.jsonl`);
  return {
    async remainingUsd() {
      const all = entriesIn((await readFile(today(), 'utf8').catch(ignoreMissing)) ?? '', Entry);
      const sum = (entries: typeof all): number => entries.reduce((total, { usd }) => total + usd, 0);
      return Math.min(
        policy.limits.daily_budget_usd - sum(all.filter((entry) => entry.clone === clone.root)),
        (settings.ceilings.dailyBudgetUsd ?? Infinity) - sum(all),
      );
    },

    async record(usage) {
      const path = today();
      await mkdir(dirname(path), { recursive: true });
      await appendFile(path, `${JSON.stringify({ clone: clone.root, usd: usage.costUsd })}\n`);
    },
  };
}
