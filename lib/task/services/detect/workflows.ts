import { posix } from 'node:path';
import { z } from 'zod';
import { type Contexts, filledIn, isFalse } from './expressions.ts';
import { publishedPort } from './images.ts';
import {
  type Container,
  type Findings,
  MAX_FILES,
  readYaml,
  type Source,
  Text,
  TextByName,
  Texts,
  wordsIn,
} from './source.ts';
import { startedByAction, startedByScript, startedByWorkflow } from './steps.ts';

const NOT_TESTS = /deploy|release|publish|bench|backup/i;
const TESTS = /test|spec|tox|\bci\b/i;
/** Lathe runs no browser unless it is told to, so such a job says less about its checks. */
const IN_BROWSER = /e2e|playwright|cypress|browser/i;

const TEST_COMMAND =
  /\b((npm|pnpm|yarn|bun)( run)? test|pytest|(go|cargo|rails|manage\.py) test|rspec|mvnw? |gradlew? )/;
const MAY_START_COMPOSE = /compose|uses: *\.\/|\b(make|just|task) |\.sh\b/;

const Step = z.object({ if: Text, run: Text, uses: Text, with: TextByName, env: TextByName });
const ServiceContainer = z.preprocess(
  (value) => (typeof value === 'string' ? { image: value } : value),
  z.object({ image: Text, env: TextByName, ports: Texts, command: Text }),
);
const Job = z.object({
  name: Text,
  uses: Text,
  env: TextByName,
  container: z.object({ env: TextByName }).catch({ env: {} }),
  strategy: z.object({ matrix: z.record(z.string(), z.unknown()) }).catch({ matrix: {} }),
  services: z.record(z.string(), ServiceContainer).catch({}),
  steps: z.array(Step).catch([]),
});
type Job = z.infer<typeof Job>;
const Workflow = z.object({ env: TextByName, jobs: z.record(z.string(), Job) });
const Included = z.array(z.record(z.string(), z.unknown())).catch([]);

/** Whether CI shows that the tests pass with no compose file started. It goes by the text alone. */
export function testsDoWithoutCompose(texts: [file: string, text: string][]): boolean {
  const isPlain = ([, text]: [string, string]): boolean =>
    TEST_COMMAND.test(text) && !MAY_START_COMPOSE.test(text);
  return texts.some(isPlain) && !texts.some(([, text]) => /compose\b.{0,200} (up|run)\b/.test(text));
}

/** The jobs that start a container. */
export function workflowSources(texts: [file: string, text: string][]): Findings {
  // Then a job with a server is only one of the ways in which the tests run.
  const isForTests = !texts.some(([, text]) => /sqlite/i.test(text));
  const read = texts
    .filter(([, text]) => /^ +services:|postg|mysql|mariadb|redis|valkey|pgvector|[-_/]pg[-_.]/im.test(text))
    .toSorted(([a], [b]) => Number(TESTS.test(b)) - Number(TESTS.test(a)))
    .map(([file, text], at) => ({ file, workflow: at < MAX_FILES ? readYaml(Workflow, text) : undefined }));
  const ranked = read.flatMap(({ file, workflow }) =>
    Object.entries(workflow?.jobs ?? {}).map(([id, job]) => ({
      rank: rankOf(file, `${id} ${job.name} ${posix.basename(job.uses.replace(/@.*/, ''))}`, job),
      source: { kind: 'workflow' as const, file, isForTests, ...readJob(job, workflow?.env ?? {}) },
    })),
  );
  return {
    sources: ranked
      .filter(({ rank, source }) => rank !== Infinity && source.containers.length > 0)
      .toSorted((a, b) => a.rank - b.rank)
      .map(({ source }) => source),
    unread: read.flatMap(({ file, workflow }) => (workflow ? [] : file)),
  };
}

function rankOf(file: string, name: string, { steps }: Job): number {
  const runsTests = TESTS.test(name) || steps.some(({ run }) => TESTS.test(run.replace(/\bnpm ci\b/g, '')));
  if (NOT_TESTS.test(name) || (NOT_TESTS.test(file) && !runsTests)) return Infinity;
  return 4 * Number(IN_BROWSER.test(file + name)) + 2 * Number(!runsTests) + Number(!TESTS.test(file));
}

function readJob(job: Job, workflowEnv: Record<string, string>): Pick<Source, 'containers' | 'env'> {
  const matrix = oneCombination(job.strategy.matrix);
  const outer = filledInEach(workflowEnv, {});
  const shared = { ...outer, ...filledInEach({ ...job.env, ...job.container.env }, { matrix, env: outer }) };
  const services = Object.entries(job.services).map(([label, service]) =>
    containerOf(label, service, { matrix, env: shared }),
  );
  const contexts = { matrix, env: shared, job: { services: Object.fromEntries(services.map(portsOf)) } };
  const steps = job.steps.filter((step) => !isFalse(step.if, contexts));
  const started = steps.flatMap(({ run, uses, with: inputs }) => [
    ...startedByScript(run.replace(/\$\{\{.{0,200}?\}\}/g, (text) => filledIn(text, contexts) ?? '')),
    ...startedByAction(uses, filledInEach(inputs, contexts)),
  ]);
  const testsLast = steps.toSorted((a, b) => Number(TESTS.test(a.run)) - Number(TESTS.test(b.run)));
  const own = testsLast.filter(({ run }) => run).map(({ env }) => filledInEach(env, contexts));
  return {
    containers: [
      ...services.filter(({ image }) => image),
      ...startedByWorkflow(job.uses),
      ...new Map(started.map((each) => [each.image, each])).values(),
    ],
    env: Object.assign({}, shared, ...own),
  };
}

function containerOf(label: string, service: Job['services'][string], contexts: Contexts): Container {
  const fill = (text: string): string => filledIn(text, contexts) ?? '';
  return {
    hostNames: [label],
    // A tag that is not known leaves the version open.
    image: filledIn(service.image, contexts) ?? service.image.replace(/:?\$\{\{.*/s, ''),
    env: filledInEach(service.env, contexts),
    ports: service.ports.map(fill),
    command: wordsIn(fill(service.command)),
    volumes: [],
  };
}

/** As `job.services` has them. Where GitHub would pick a port, the server keeps its own. */
function portsOf({ hostNames: [label = ''], ports }: Container): [string, object] {
  const inner = ports.flatMap((port) => /(\d+)(\/tcp)?$/.exec(port)?.[1] ?? []);
  const pairs = inner.map((port) => [port, String(publishedPort(ports, Number(port)) ?? port)]);
  return [label, { ports: Object.fromEntries(pairs) }];
}

/** The newest of each list of versions, and the first of any other. */
function oneCombination({ include, exclude: _, ...axes }: Record<string, unknown>): Record<string, unknown> {
  const pick = (values: unknown): unknown => {
    if (!Array.isArray(values)) return undefined;
    const areVersions = values.every((value) => typeof value === 'string' && /\d/.test(value));
    return areVersions
      ? values.toSorted(new Intl.Collator('en', { numeric: true }).compare).at(-1)
      : values[0];
  };
  const chosen = Object.fromEntries(Object.entries(axes).map(([name, values]) => [name, pick(values)]));
  const more = Included.parse(include).find((entry) =>
    Object.entries(entry).every(([name, value]) => (chosen[name] ?? value) === value),
  );
  return { ...chosen, ...more };
}

function filledInEach(texts: Record<string, string>, contexts: Contexts): Record<string, string> {
  const filled = Object.entries(texts).map(([name, text]) => [name, filledIn(text, contexts)]);
  return Object.fromEntries(filled.filter(([, value]) => value !== undefined));
}
