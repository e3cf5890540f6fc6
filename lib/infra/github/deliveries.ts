import { z } from 'zod';
import { BAD_REQUEST, GONE, NOT_FOUND, parseAnswer, UNPROCESSABLE, unless } from './http/errors.ts';
import { type AppConnection, createAppOctokit } from './http/octokit.ts';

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
  since(time: Date): Promise<Delivery[]>;
  /** Whether GitHub agreed to. */
  redeliver(delivery: Delivery): Promise<boolean>;
}

export function hasArrived({ status_code }: Delivery): boolean {
  return status_code >= 200 && status_code < 300;
}

export function openDeliveryLog(connection: AppConnection): DeliveryLog {
  const { rest, paginate, request } = createAppOctokit(connection);
  const Page = z.array(Delivery);
  return {
    recent: async () => parseAnswer(Page, await rest.apps.listWebhookDeliveries({ per_page: 100 })),
    // Not by the filter `status=failure`, which leaves out an attempt that got no answer at all.
    since: (time) =>
      paginate(rest.apps.listWebhookDeliveries, { per_page: 100 }, (answer, done) => {
        const page = parseAnswer(Page, answer);
        const newer = page.filter(({ delivered_at }) => new Date(delivered_at) >= time);
        if (newer.length < page.length) done();
        return newer;
      }),
    async redeliver({ id }): Promise<boolean> {
      const attempt = request('POST /app/hook/deliveries/{id}/attempts', { id });
      return (await unless([BAD_REQUEST, NOT_FOUND, GONE, UNPROCESSABLE], attempt)) !== undefined;
    },
  };
}
