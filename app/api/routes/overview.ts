import { DAY } from '../../../lib/infra/redis/keys.ts';
import { dayOf } from '../../../lib/infra/store/stats.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';
import { envelope, envelopeOf } from '../schemas/common.ts';
import { Overview, OverviewQuery } from '../schemas/overview.ts';
import { describeFleet } from '../sprite-lookup.ts';

type Day = Overview['days'][number];

const route = routesTagged('Operations');

export function overviewRoutes(api: Api, context: ApiContext): void {
  api.get(
    '/api/overview',
    route('viewer', 'The fleet, the queue, and each day’s spend and results', {
      querystring: OverviewQuery,
      responds: envelopeOf(Overview),
    }),
    async ({ query }) => {
      const now = context.now().getTime();
      const dates = Array.from({ length: query.days }, (_, ago) => dayOf(new Date(now - ago * DAY * 1000)));
      const days = await Promise.all(dates.toReversed().map((day) => statsOn(context, day)));
      return envelope({
        fleet: await describeFleet(context),
        queue: await context.store.intentIndex.countByState(),
        days,
        totals: totalsOf(days),
        daily_budget_usd: context.settings.ceilings.dailyBudgetUsd ?? null,
      });
    },
  );
}

async function statsOn({ store: { intentIndex, stats } }: ApiContext, day: string): Promise<Day> {
  const [{ succeeded, failed, canceled }, spend_usd, merged, closed] = await Promise.all([
    intentIndex.countRunsByStatus(day),
    stats.spentOn(day),
    stats.pullsEndedOn(day, 'merged'),
    stats.pullsEndedOn(day, 'closed'),
  ]);
  return { day, spend_usd, succeeded, failed, canceled, merged, closed };
}

function totalsOf(days: Day[]): Overview['totals'] {
  const sum = (stat: Exclude<keyof Day, 'day'>): number => days.reduce((total, day) => total + day[stat], 0);
  const [succeeded, failed, merged, closed] = [sum('succeeded'), sum('failed'), sum('merged'), sum('closed')];
  return {
    ...{ spend_usd: sum('spend_usd'), succeeded, failed, canceled: sum('canceled'), merged, closed },
    success_rate: share(succeeded, failed),
    merge_rate: share(merged, closed),
  };
}

function share(part: number, rest: number): number | null {
  return part + rest > 0 ? part / (part + rest) : null;
}
