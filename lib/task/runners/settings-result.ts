import { z } from 'zod';
import { SERVICE_NAMES } from '../../domain/policy/policy-schema.ts';
import type { SetupSettings } from '../../domain/policy/setup-settings.ts';

const auto = z.enum(['auto']);
const commands = z.union([auto, z.array(z.string()), z.null()]).optional();

/** OpenAI's strict mode takes no object with free keys, so a CLI is asked for a list. A map is taken too. */
const pairs = z.preprocess(
  (given) =>
    given && typeof given === 'object' && !Array.isArray(given)
      ? Object.entries(given).map(([name, value]) => ({ name, value }))
      : given,
  z.array(z.strictObject({ name: z.string(), value: z.string() })),
);

/** Settings as the agent is asked for them. It has no way to name another key of the policy. */
export const ReportedSettings = z.strictObject({
  tools: pairs.nullish().describe('Programs, each with its version as the value.'),
  services: z
    .union([auto, z.array(z.enum(SERVICE_NAMES)), z.null()])
    .optional()
    .describe('Servers that the tests need.'),
  env: pairs.nullish().describe('Variables for setup and the checks. Never a secret.'),
  setup: commands.describe('Shell lines that install the dependencies.'),
  verify: commands.describe('Shell lines that build and check the code, and run its tests.'),
  network: z
    .strictObject({ allow: z.array(z.string()) })
    .nullish()
    .describe('Hosts that the checks must reach.'),
});
export type ReportedSettings = z.infer<typeof ReportedSettings>;

/** In the policy's terms. One that is undefined stays as it is. */
export function settingsReported(reported: ReportedSettings): Partial<SetupSettings> {
  const { tools, services, env, setup, verify, network } = reported;
  const byName = (list: typeof env): Record<string, string> | undefined =>
    list ? Object.fromEntries(list.map(({ name, value }) => [name, value])) : undefined;
  return {
    tools: byName(tools),
    services: services ?? undefined,
    env: byName(env),
    setup: setup ?? undefined,
    verify: verify ?? undefined,
    network: network ?? undefined,
  };
}
