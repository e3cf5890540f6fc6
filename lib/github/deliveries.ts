import { z } from 'zod';
import { parseAnswer } from './errors.ts';
import { type AppConnection, createAppOctokit } from './octokit.ts';

/** One attempt at a webhook. Every attempt at the same one has the same `guid`. */
const Delivery = z.object({
  // GitHub's ids have passed 2^53, and Octokit gives those as bigints.
  id: z.union([z.int(), z.bigint()]).transform(String),
  guid: z.string(),
  event: z.string(),
  action: z.string().nullish(),
  status: z.string(),
  status_code: z.int(),
  delivered_at: z.string(),
});
export type Delivery = z.infer<typeof Delivery>;

/** GitHub's record of the App's webhooks. Lists are newest first. */
export interface DeliveryLog {
  recent(): Promise<Delivery[]>;
  failedSince(time: Date): Promise<Delivery[]>;
  redeliver(delivery: Delivery): Promise<void>;
}

export function hasArrived({ status_code }: Delivery): boolean {
  return status_code >= 200 && status_code < 300;
}

export function openDeliveryLog(connection: AppConnection): DeliveryLog {
  const { rest, paginate, request } = createAppOctokit(connection);
  const Page = z.array(Delivery);
  return {
    recent: async () => parseAnswer(Page, await rest.apps.listWebhookDeliveries({ per_page: 100 })),
    failedSince: (time) =>
      paginate(rest.apps.listWebhookDeliveries, { per_page: 100, status: 'failure' }, (answer, done) => {
        const page = parseAnswer(Page, answer);
        const newer = page.filter(({ delivered_at }) => new Date(delivered_at) >= time);
        if (newer.length < page.length) done();
        // An older Enterprise Server does not know the filter.
        return newer.filter((delivery) => !hasArrived(delivery));
      }),
    async redeliver({ id }): Promise<void> {
      await request('POST /app/hook/deliveries/{id}/attempts', { id });
    },
  };
}
