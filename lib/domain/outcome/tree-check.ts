import { z } from 'zod';
import { CheckKind, CommandResult, SetupReport } from './commands.ts';
import { LeftOut } from './services.ts';
import { ToolUse } from './tools.ts';
import { Verification } from './verification.ts';

/** The file, or the setting, that a choice comes from. */
const because = z.string();

/** What Lathe would do with a tree under a policy, and why. */
export const Choices = z.object({
  projects: z.array(z.object({ name: z.string(), folder: z.string(), manager: z.string(), because })),
  /** `origin` and `version` are known only once the program has been looked for. */
  tools: z.array(ToolUse.partial({ origin: true }).extend({ because })),
  services: z.array(z.object({ name: z.string(), because })),
  variables: z.array(z.object({ name: z.string(), value: z.string(), because })),
  setup: z.array(z.object({ run: z.string(), because })),
  checks: z.array(z.object({ run: z.string(), kind: CheckKind, because })),
  leftOut: z.array(LeftOut),
  allowedHosts: z.array(z.string()),
});
export type Choices = z.infer<typeof Choices>;

/** Setup and every check on one tree, with no agent and no patch. Its text is redacted. */
export const TreeCheck = Verification.pick({
  status: true,
  notVerifiedBecause: true,
  tests: true,
  failedTests: true,
  missingContent: true,
  blocked: true,
}).extend({
  choices: Choices,
  /** Why nothing could run, such as a program that cannot be had. */
  obstacle: z.string().optional(),
  setup: SetupReport,
  /** `network.allow`, and the hosts that setup used. */
  reachable: z.array(z.string()).optional(),
  /** Only if that was tried: the tests' commands still pass when every tracked file is overwritten. */
  passesOnBrokenCode: z.boolean().optional(),
  /** `holdsNothing` marks a failure that a run would report, and push the patch all the same. */
  results: z.array(CommandResult.extend({ holdsNothing: z.boolean().optional() })),
});
export type TreeCheck = z.infer<typeof TreeCheck>;

/** As many as a comment shows. */
export const KEPT_OUTPUTS = 3;

/** Those that would hold a patch come first. */
export function failuresIn({ setup, results }: TreeCheck): TreeCheck['results'] {
  if (setup.status === 'failed') return [setup.failed];
  return results
    .filter(({ failure }) => failure)
    .toSorted((a, b) => Number(a.holdsNothing ?? false) - Number(b.holdsNothing ?? false));
}

/** Small enough to be stored with a request. */
export function withFewOutputs(check: TreeCheck): TreeCheck {
  const kept = failuresIn(check).slice(0, KEPT_OUTPUTS);
  const results = check.results.map((result) => (kept.includes(result) ? result : { ...result, output: '' }));
  return { ...check, results };
}

/** As the archive and the API give that of any run. */
export function verificationIn(check: TreeCheck, at: Pick<Verification, 'tree' | 'onto'>): Verification {
  const { choices, obstacle, setup, results, reachable, passesOnBrokenCode, ...seen } = check;
  const passed = results.filter(({ failure }) => !failure);
  const failed = obstacle
    ? [{ command: 'looking for the programs', failure: 'found a fault', output: obstacle, ms: 0 }]
    : failuresIn(check).filter(({ holdsNothing }) => !holdsNothing);
  const oldFailures = results.filter(({ holdsNothing }) => holdsNothing);
  return { ...seen, ...at, profiles: [], results: [...passed, ...failed], oldFailures };
}
