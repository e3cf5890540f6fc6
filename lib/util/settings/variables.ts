import { createPrivateKey } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { parseHostRule } from '../hosts.ts';
import { LOCAL_RUNNER_NAMES, RUNNER_NAMES } from './runner-names.ts';
import { SANDBOX_NAMES } from './sandbox-names.ts';

const text = z.string();
const httpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
  .transform((url) => url.replace(/\/+$/, ''));
const dollars = z.coerce.number('must be an amount such as 2.50').positive('must be more than 0');

function wholeNumber(min: number, max: number): z.ZodType<number> {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number(error).int(error).min(min, error).max(max, error);
}

function oneOf<const T extends readonly string[]>(values: T): z.ZodType<T[number]> {
  return text.toLowerCase().pipe(z.enum(values, `must be one of ${values.join(', ')}`));
}

/** Takes the key as Probot does: PEM, PEM on one line with `\n`, or PEM in base64. */
const privateKey = text.transform((value, context) => {
  const pem = value.includes('-----BEGIN') ? value : Buffer.from(value, 'base64').toString();
  try {
    return createPrivateKey(pem.replaceAll('\\n', '\n')).export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    context.addIssue("must be the App's private key, the contents of the .pem file from GitHub");
    return z.NEVER;
  }
});

const folders = text
  .transform((value) => value.split(':').filter(Boolean))
  .refine((paths) => paths.every(isAbsolute), 'must be absolute paths, separated by colons');

const assignments = text
  .regex(
    /^(?:(?:npm_config_[^\s=]+|(?!npm_config_)[a-z_]\w*)=\S*(?:\s+|$))+$/i,
    'must be NAME=value pairs, separated by spaces',
  )
  .transform((value) => Object.fromEntries(value.split(/\s+/).map((pair) => pair.split(/=(.*)/, 2))))
  .pipe(z.record(text, text));

const hostRules = text.transform((value, context) =>
  (value.match(/[^,\s]+/g) ?? []).flatMap((entry, index) => {
    const rule = parseHostRule(entry);
    // The entry is not quoted: a URL that was pasted here may hold a password.
    const expected = 'names, addresses or CIDR ranges, such as npm.internal:4873 or 10.1.0.0/16';
    if (!rule) context.addIssue(`must list ${expected}, and entry ${index + 1} is none of these`);
    return rule ?? [];
  }),
);

const repositories = text
  .regex(
    /^[\w-]+\/[\w.-]+(?:[,\s]+[\w-]+\/[\w.-]+)*,?$/,
    'must be OWNER/NAME, or several with commas between',
  )
  .transform((value) =>
    Array.from(value.matchAll(/([\w-]+)\/([\w.-]+)/g), ([, owner = '', name = '']) => ({ owner, name })),
  )
  .refine(
    (all) => new Set(all.map(({ owner }) => owner.toLowerCase())).size === all.length,
    'must name one repository for each owner',
  );

const modelKey = text.regex(/^[!#-&(-~]+$/, 'must be the key alone, with no spaces or quotes');
const seconds = wholeNumber(1, 86_400);
const count = wholeNumber(1, 1_000_000);

/** Every variable that Lathe reads. docs/settings.md describes each. */
export const Variables = z.object({
  APP_ID: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
  PRIVATE_KEY: privateKey.optional(),
  PRIVATE_KEY_PATH: text.optional(),
  WEBHOOK_SECRET: text.optional(),
  WEBHOOK_PROXY_URL: httpUrl.optional(),
  GHE_HOST: text.regex(/^[\w.-]+(:\d+)?$/, 'must be a host name, without https:// or a path').optional(),
  GHE_PROTOCOL: oneOf(['https', 'http']).default('https'),
  HOST: text.default('localhost'),
  PORT: wholeNumber(0, 65_535).default(3000),
  LOG_LEVEL: oneOf(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']).default('info'),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: 'must be a redis:// or rediss:// URL' }).optional(),
  LATHE_DATA_DIR: text.optional(),
  LATHE_PUBLIC_URL: httpUrl.transform((url) => url.replace(/\/api\/github\/webhooks$/, '')).optional(),
  LATHE_API_TOKEN: text
    .regex(/^[!-~]{8,500}$/, 'must be 8 to 500 ASCII characters, with no spaces')
    .optional(),
  LATHE_API_REQUESTS_PER_MINUTE: count.default(6000),
  LATHE_CONCURRENCY: wholeNumber(1, 64).default(2),
  LATHE_LEASE_SECONDS: wholeNumber(1, 600).default(30),
  LATHE_DRAIN_SECONDS: wholeNumber(0, 86_400).default(300),
  LATHE_REDELIVERY_SECONDS: wholeNumber(0, 86_400).default(300),
  LATHE_SPRITE_IDLE_SECONDS: seconds.default(900),
  LATHE_MIN_FREE_MB: wholeNumber(0, 1_073_741_824).default(1024),
  LATHE_ANTHROPIC_API_KEY: modelKey.optional(),
  LATHE_ANTHROPIC_BASE_URL: httpUrl.default('https://api.anthropic.com'),
  LATHE_OPENAI_API_KEY: modelKey.optional(),
  LATHE_OPENAI_BASE_URL: httpUrl.default('https://api.openai.com/v1'),
  LATHE_AGENT_RUNNER: oneOf(RUNNER_NAMES).default('claude-p-stream'),
  LATHE_RUNNER_COMMAND: text.optional(),
  LATHE_CODEX_MODEL: text.optional(),
  LATHE_AGENT_TIMEOUT_SECONDS: seconds.optional(),
  LATHE_CLAUDE_TIMEOUT_SECONDS: seconds.optional(),
  LATHE_CODEX_TIMEOUT_SECONDS: seconds.optional(),
  LATHE_SANDBOX: oneOf(SANDBOX_NAMES).default('bwrap'),
  LATHE_SANDBOX_PATHS: folders.default([]),
  LATHE_SANDBOX_MEMORY_MB: wholeNumber(16, 1_048_576).default(4096),
  LATHE_SANDBOX_PROCESSES: wholeNumber(8, 65_536).default(512),
  LATHE_SANDBOX_FILE_MB: wholeNumber(1, 1_048_576).default(1024),
  LATHE_PRIVATE_HOSTS: hostRules.default([]),
  LATHE_SETUP_ENV: assignments.default({}),
  LATHE_CACHE_MB: wholeNumber(0, 10_485_760).default(10_240),
  LATHE_MAX_PATCH_MB: wholeNumber(1, 50).default(10),
  LATHE_PRICES_PATH: text.optional(),
  LATHE_MAX_BUDGET_USD: dollars.optional(),
  LATHE_MAX_DAILY_BUDGET_USD: dollars.optional(),
  LATHE_GLOBAL_SKILLS: repositories.default([]),
  AUTOHARNESS_REFLECT_EVERY_N: count.default(50),
  AUTOHARNESS_CONSOLIDATE_EVERY_N: count.default(250),
  AUTOHARNESS_MATURITY_PROJECT: count.default(100),
  AUTOHARNESS_MATURITY_GLOBAL: count.default(300),
  AUTOHARNESS_CAPACITY_PROJECT: count.default(50),
  AUTOHARNESS_CAPACITY_GLOBAL: count.default(20),
  AUTOHARNESS_INDEX_SUSPENDED: z.stringbool('must be 1 or 0').default(false),
});

export type Variables = z.infer<typeof Variables>;

export const CLEANUP_POLICIES = ['process_success', 'success', 'never'] as const;

/** What only the local commands read, or read in their own way. */
export const LocalVariables = z.object({
  LATHE_AGENT_RUNNER: oneOf(LOCAL_RUNNER_NAMES).optional(),
  LATHE_HARNESS_RUNNER: oneOf(LOCAL_RUNNER_NAMES).optional(),
  LATHE_TASK_CLEANUP: oneOf(CLEANUP_POLICIES).optional(),
});
