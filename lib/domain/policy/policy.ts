import { z } from 'zod';
import {
  type AnyRunnerName,
  RUNNER_NAMES,
  type RunnerName,
  specOf,
} from '../../util/settings/runner-names.ts';
import type { Settings } from '../../util/settings/settings.ts';
import { McpEntry } from './mcp-file.ts';
import { PolicyFile, SERVICE_NAMES } from './policy-schema.ts';

/** The rules of a repository. Each Intent keeps the copy that it was gated by. */
export const Policy = z.object({
  runner: z.enum(RUNNER_NAMES),
  model: z.string().optional(),
  approval: z.object({
    controlled: z.enum(['ask', 'auto']),
    publish: z.enum(['risky', 'always']),
    by_review: z.boolean(),
    two_person: z.boolean(),
    expires_hours: z.number(),
  }),
  protected_paths: z.array(z.string()),
  labels: z.object({ process: z.string(), plan: z.string() }),
  limits: z.object({
    budget_usd: z.number(),
    daily_budget_usd: z.number(),
    timeout_minutes: z.number(),
    repair_rounds: z.number(),
  }),
  setup: z.union([z.literal('auto'), z.array(z.string())]),
  verify: z.union([z.literal('auto'), z.array(z.string())]),
  tools: z.record(z.string(), z.string()).default({}),
  services: z.union([z.literal('auto'), z.array(z.enum(SERVICE_NAMES))]).default('auto'),
  env: z.record(z.string(), z.string()).default({}),
  network: z.object({ allow: z.array(z.string()) }),
  context: z.object({ bots: z.array(z.string()) }).default({ bots: [] }),
  mcp: z.array(z.string()).default([]),
  /** What the default branch's .mcp.json says of each of those. */
  mcp_servers: z.array(McpEntry).optional(),
  commits: z.object({
    sign: z.union([z.literal('auto'), z.boolean()]),
    sign_off: z.boolean().default(false),
  }),
  pull_requests: z
    .object({ draft: z.boolean(), labels: z.array(z.string()), reviewers: z.array(z.string()) })
    .default({ draft: true, labels: [], reviewers: [] }),
  archive: z.object({
    branch: z.string(),
    transcripts: z.union([z.literal('auto'), z.boolean()]),
    snapshots: z.union([z.literal('auto'), z.boolean()]).default('auto'),
  }),
  skills: z.object({ learn: z.boolean(), harvest: z.boolean() }),
});

export type Policy = z.infer<typeof Policy>;

export function defaultPolicy(operatorsRunner: RunnerName): Policy {
  return { runner: operatorsRunner, ...PolicyFile.parse({}) };
}

/** The policy's model is one that its own runner knows. */
export function modelFor(policy: Policy, runner: AnyRunnerName): string | undefined {
  return specOf(runner).family === specOf(policy.runner).family ? policy.model : undefined;
}

export function keepsTranscripts({ archive }: Policy, isPrivate: boolean): boolean {
  return archive.transcripts === 'auto' ? isPrivate : archive.transcripts;
}

export interface RunLimits {
  budgetUsd: number;
  timeoutMs: number;
  patchBytes: number;
}

/** The repository's limits, lowered to the operator's ceilings. */
export function runLimits(
  policy: Policy,
  runner: RunnerName,
  { ceilings, agent }: Pick<Settings, 'ceilings' | 'agent'>,
): RunLimits {
  return {
    budgetUsd: Math.min(policy.limits.budget_usd, ceilings.budgetUsd ?? Infinity),
    timeoutMs: Math.min(policy.limits.timeout_minutes * 60, agent.timeoutSeconds[runner] ?? Infinity) * 1000,
    patchBytes: ceilings.patchBytes,
  };
}
