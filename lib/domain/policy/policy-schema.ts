import { z } from 'zod';
import { MODEL_NAME, RUNNER_NAMES } from '../../util/settings/runner-names.ts';
import { BOT_NAME } from '../context/bots.ts';
import { archiveBranchProblem, labelProblem, pathPatternProblem } from './policy-names.ts';
import { MAX_VALUE_CHARACTERS, MAX_VARIABLES, valueProblem, variableProblem } from './variables.ts';

// An error here says what is wanted, and follows "must be". A custom one follows the value that it is about.

const HOST_NAME = /^(\*\.)?[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)*(:\d{1,5})?$/;
const PROGRAM_NAME = /^[a-z\d][a-z\d_.+-]{0,63}$/;
const VERSION = 'a version or a range, such as "22", "3.12.1", ">=1.80" or latest';
const MAX_TOOLS = 20;
/** Each one that GitHub refuses costs a request. */
const MAX_REVIEWERS = 15;

export const SERVICE_NAMES = ['postgres', 'mysql', 'redis'] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

const flag = z.boolean('true or false');
const autoOrFlag = z.literal(['auto', true, false], 'auto, true or false');
const autoOrCommands = z.union(
  [z.literal('auto'), z.array(z.string().regex(/\S/, 'a command'))],
  'auto, or a list of commands',
);
const label = z.string('a label’s name of 1 to 50 characters').min(1).max(50).check(refusing(labelProblem));
const reviewer = z
  .string('one login, or a team written as org/team')
  .regex(/^@?\w[\w-]{0,38}(\[bot\]|\/[\w.-]{1,100})?$/);
// With an enum, the union around it would blame the whole list.
const service = z
  .string()
  .refine(
    (name): name is ServiceName => SERVICE_NAMES.some((known) => known === name),
    'is not postgres, mysql or redis. MariaDB counts as mysql, and a version goes in tools.',
  )
  .meta({ enum: [...SERVICE_NAMES] });
const variables = z
  .record(
    z.string(),
    z
      .union(
        [z.string().meta({ maxLength: MAX_VALUE_CHARACTERS }), z.number(), z.boolean()],
        'a text, in quotes if it starts with [ or { or has a colon',
      )
      .transform(String)
      .check(refusing(valueProblem)),
    'variables, each written as “NAME: value”',
  )
  .check(({ value, issues }) => {
    for (const [index, name] of Object.keys(value).entries()) {
      const message =
        index === MAX_VARIABLES ? `is past the limit of ${MAX_VARIABLES} variables.` : variableProblem(name);
      if (message) issues.push({ code: 'custom', input: name, path: [name], message });
    }
  });

// As a number, 3.10 would be 3.1.
const version = z
  .union([z.string(), z.int()], VERSION)
  .transform(String)
  .pipe(z.string().regex(/^[\w*<>=~^!][\w*<>=~^!|,./+@ -]{0,99}$/, VERSION));
const tools = z
  .record(z.string(), version, 'programs, each written as “name: version”')
  .check(({ value, issues }) => {
    for (const [index, name] of Object.keys(value).entries()) {
      const refuse = (message: string): void =>
        void issues.push({ code: 'custom', input: name, path: [name], message });
      if (index === MAX_TOOLS) refuse(`is past the limit of ${MAX_TOOLS} programs.`);
      if (!PROGRAM_NAME.test(name)) refuse('is not a program’s name, such as node, in small letters.');
    }
  });

/** `.github/lathe.yml`. What it leaves out is filled in, except for the operator's runner. */
export const PolicyFile = section({
  runner: oneOf(RUNNER_NAMES)
    .optional()
    .describe('The agent to run. The default is the operator’s LATHE_AGENT_RUNNER.'),
  model: z
    .string('a model’s name, of letters, digits and . : / @ [ ] _ -')
    .regex(MODEL_NAME)
    .optional()
    .describe('The model to ask for. The default is the runner’s own.'),
  approval: section({
    controlled: oneOf(['ask', 'auto'])
      .default('ask')
      .describe('With auto, a writer’s own request counts as its approval. Never on a fork’s pull request.'),
    publish: oneOf(['risky', 'always'])
      .default('risky')
      .describe('Which patches are shown and approved before they are pushed.'),
    by_review: flag
      .default(true)
      .describe('Whether an approving review approves the requests that wait on that commit.'),
    two_person: flag.default(false).describe('With true, the requester may not approve.'),
    expires_hours: amount('hours', 720).default(72).describe('How long a request waits before it expires.'),
  }).describe('Who must agree before an agent runs or a patch is pushed.'),
  protected_paths: list('paths', z.string('a path').max(500).check(refusing(pathPatternProblem))).describe(
    'Gitignore patterns, added to the built-in list. A patch that touches one needs a maintainer’s approval.',
  ),
  labels: section({
    process: label.default('lathe').describe('The label that means /lathe process.'),
    plan: label.default('lathe:plan').describe('The label that means /lathe plan.'),
  })
    .check(({ value: { process, plan }, issues }) => {
      if (process.toLowerCase() !== plan.toLowerCase()) return;
      issues.push({ code: 'custom', input: plan, message: 'names both labels. Give each its own name.' });
    })
    .describe('Labels that start a request. Letter case does not matter.'),
  limits: section({
    budget_usd: amount('US dollars', 1000)
      .default(5)
      .describe('The most that one run may spend, in US dollars.'),
    daily_budget_usd: amount('US dollars', 100_000)
      .default(50)
      .describe('The most that this repository may spend in a UTC day, in US dollars.'),
    timeout_minutes: amount('minutes', 1440).default(30).describe('How long an agent may run.'),
    repair_rounds: z
      .int('a whole number from 0 to 10')
      .min(0)
      .max(10)
      .default(2)
      .describe('How often an agent may try to mend a failed verification.'),
  }).describe('The operator’s ceilings can lower these.'),
  setup: autoOrCommands
    .default('auto')
    .describe('Commands that install dependencies. With auto, Lathe goes by the manifests.'),
  verify: autoOrCommands
    .default('auto')
    .describe(
      'Commands that test a patch. With auto, those of the projects that Lathe finds, and of the profiles.',
    ),
  tools: z
    .preprocess((value) => value ?? {}, tools)
    .prefault({})
    .describe('Versions of programs, such as { node: "22" }. They win over the project’s version files.'),
  services: z
    .union([z.literal('auto'), z.array(service)], 'auto, or a list such as [postgres, mysql, redis]')
    .default('auto')
    .describe('Servers to start in the sandbox. With auto, those of the CI workflows or the compose file.'),
  env: z
    .preprocess((value) => value ?? {}, variables)
    .prefault({})
    .describe('Variables for setup, the agent and the checks. Not for secrets.'),
  network: section({
    allow: list('hosts', z.string('a host’s name, such as api.example.com').regex(HOST_NAME)).describe(
      'Hosts that the agent and verification may reach.',
    ),
  }).describe('The agent’s access to the network.'),
  context: section({
    bots: list('bots', z.string('a bot’s name, such as coderabbitai').regex(BOT_NAME)).describe(
      'Review bots whose comments reach the agent, as those of writers do.',
    ),
  }).describe('What the agent is given.'),
  mcp: list('servers’ names', z.string('a server’s name of 1 to 100 characters').min(1).max(100))
    .check(({ value, issues }) => {
      if (value.length <= 20) return;
      issues.push({ code: 'custom', input: value.at(-1), message: 'is past the limit of 20 servers.' });
    })
    .describe('Servers of the default branch’s .mcp.json that may start, inside the sandbox.'),
  commits: section({
    sign: autoOrFlag
      .default('auto')
      .describe('Whether GitHub signs Lathe’s commits. With auto, it does when the branch requires it.'),
    sign_off: flag
      .default(false)
      .describe('Whether each commit gets a Signed-off-by line for its author, as a DCO check asks.'),
  }).describe('The commits that Lathe pushes.'),
  pull_requests: section({
    draft: flag.default(true).describe('Whether they are opened as drafts, where GitHub allows that.'),
    labels: list('labels', label).describe('Labels to give them. They start no request.'),
    reviewers: list('reviewers', reviewer)
      .refine(
        ({ length }) => length <= MAX_REVIEWERS,
        `names more than ${MAX_REVIEWERS}. Name a team instead.`,
      )
      .describe('People, and teams as org/team, to ask for a review.'),
  }).describe('The pull requests that Lathe opens.'),
  archive: section({
    branch: z
      .string('a branch’s name of at most 100 characters')
      .max(100)
      .check(refusing(archiveBranchProblem))
      .default('lathe')
      .describe('The branch that holds the harness and the archive of runs.'),
    transcripts: autoOrFlag
      .default('auto')
      .describe('Whether the agent’s transcripts are archived. With auto, only in a private repository.'),
    snapshots: autoOrFlag
      .default('auto')
      .describe(
        'Whether copies of the source are archived. With auto, not in a repository that excuses findings of a secret scanner.',
      ),
  }).describe('The record of runs.'),
  skills: section({
    learn: flag.default(true).describe('Whether to reflect on runs, and propose changes to skills.'),
    harvest: flag.default(false).describe('Whether to make an eval fixture of each merged pull request.'),
  }).describe('What Lathe learns.'),
});

/** The text of lathe.schema.json. */
export function editorSchema(): string {
  const schema = z.toJSONSchema(PolicyFile, { target: 'draft-7', io: 'input' });
  return `${JSON.stringify({ title: 'Lathe’s repository settings', ...schema }, null, 2)}\n`;
}

/** YAML reads a heading with only comments under it as null. */
function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const settings = z.strictObject(shape, 'settings, each written as “name: value”');
  return z.preprocess((value) => value ?? {}, settings).prefault({});
}

function list(of: string, item: z.ZodType<string>): z.ZodType<string[]> {
  const items = z.array(item, `a list of ${of}, each on a line that starts with “- ”`);
  return z.preprocess((value) => value ?? [], items).prefault([]);
}

function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z.enum(words, `${words.slice(0, -1).join(', ')} or ${words.at(-1)}`);
}

function amount(unit: string, most: number): z.ZodNumber {
  return z.number(`a plain number of ${unit}, above 0 and at most ${most}`).positive().max(most);
}

export function refusing(problemOf: (text: string) => string | undefined): z.core.CheckFn<string> {
  return ({ value, issues }) => {
    const message = issues.length === 0 && problemOf(value);
    if (message) issues.push({ code: 'custom', input: value, message });
  };
}
