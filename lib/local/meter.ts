import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { countedUsd, limitReached, type Spending } from '../outcome/spending.ts';
import { modelOf, type Usage } from '../proxy/meter.ts';
import { parseJsonObject } from '../runners/result.ts';
import { ignoreMissing } from '../sandbox/system.ts';
import type { RunMeter } from '../task/task.ts';
import type { LocalProject } from './project.ts';
import type { SavedRun } from './saved-runs.ts';

const Entry = z.object({ clone: z.string(), usd: z.number() });

/** Counts into the run, and into a file for the day that all of this user's local runs append to. */
export function localMeter({ settings, clone }: LocalProject, run: SavedRun): RunMeter {
  const { limits, policy } = run.task;
  const today = (): string =>
    join(settings.dataDir, 'spending', `${new Date().toISOString().slice(0, 10)}.jsonl`);
  return {
    total: async () => run.spending,

    async remainingUsd() {
      const lines = ((await readFile(today(), 'utf8').catch(ignoreMissing)) ?? '').split('\n');
      const all = lines.flatMap((line) => Entry.safeParse(parseJsonObject(line)).data ?? []);
      const sum = (entries: typeof all): number => entries.reduce((total, { usd }) => total + usd, 0);
      return Math.min(
        limitReached(run.spending, limits.budgetUsd) ? 0 : limits.budgetUsd - countedUsd(run.spending),
        policy.limits.daily_budget_usd - sum(all.filter((entry) => entry.clone === clone.root)),
        (settings.ceilings.dailyBudgetUsd ?? Infinity) - sum(all),
      );
    },

    async record(usage) {
      run.spending = withUsage(run.spending, usage);
      const path = today();
      await mkdir(dirname(path), { recursive: true });
      await appendFile(path, `${JSON.stringify({ clone: clone.root, usd: usage.costUsd })}\n`);
    },
  };
}

function withUsage(before: Spending, usage: Usage): Spending {
  const model = modelOf(usage);
  const unpriced = {
    model,
    tokens: (before.unpriced?.tokens ?? 0) + usage.inputTokens + usage.outputTokens,
    countedUsd: (before.unpriced?.countedUsd ?? 0) + usage.costUsd,
  };
  return {
    ...before,
    ...(usage.unpriced ? { unpriced } : { costUsd: before.costUsd + usage.costUsd }),
    model,
    requests: before.requests + 1,
    inputTokens: before.inputTokens + usage.inputTokens,
    cachedTokens: before.cachedTokens + usage.cachedTokens,
    outputTokens: before.outputTokens + usage.outputTokens,
    isEstimated: before.isEstimated || usage.estimated,
  };
}
