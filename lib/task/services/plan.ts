import type { LeftOut } from '../../domain/outcome/services.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { WORKFLOW } from '../projects/ci-commands.ts';
import type { Manifests } from '../projects/manifests.ts';
import { addressIn } from './address.ts';
import { COMPOSE_FILE, composeSources, ENV_FILE } from './detect/compose.ts';
import { type Hints, hintsFrom, readHints } from './detect/hints.ts';
import { isKnownImage, serviceOf, shortName } from './detect/images.ts';
import type { Source } from './detect/source.ts';
import { variablesFor } from './detect/variables.ts';
import { testsDoWithoutCompose, workflowSources } from './detect/workflows.ts';
import { atPortsIn, isStartedBy, plainService } from './from-policy.ts';
import { withLogins } from './logins.ts';
import { isSql, type Service, USUAL_PORT } from './service.ts';

const MAX_SERVICES = 6;

const OPTIONAL =
  'seems optional, since the code can use a database with no server. To have it, list it in services';
const NOT_IN_CI = 'seems optional, since CI runs the tests without it. To have it, list it in services';
const STARTED_BY_POLICY = 'seems to be started by your own commands. To have it, list it in services';
const ALTERNATIVE = 'is used there in place of another. To have it, list it in services';
const TOO_MANY = `is past the limit of ${MAX_SERVICES} servers`;

type Wishes = Pick<Policy, 'services' | 'env' | 'setup' | 'verify'>;

/** The servers that a repository's commands get. */
export interface ServicePlan {
  services: Service[];
  /** The variables of the CI job or the compose file that are about them. */
  env: Record<string, string>;
  schemes: Hints['schemes'];
  /** What its tests may need, and Lathe cannot give. */
  unavailable: LeftOut[];
  /** What Lathe could start, and takes to be of no use to the tests. */
  passedOver: LeftOut[];
}

export function tellsOfServices(path: string): boolean {
  return [WORKFLOW, COMPOSE_FILE, ENV_FILE].some((pattern) => pattern.test(path));
}

/** `commit` is the default branch. Its code is searched only if there is a database to start. */
export async function readServicePlan(
  dir: GitDir,
  policy: Wishes,
  { commit, manifests }: { commit: string; manifests: Manifests },
): Promise<ServicePlan> {
  const plan = planServices(policy, manifests);
  return plan.services.some(isSql) ? planServices(policy, manifests, await readHints(dir, commit)) : plan;
}

export function planServices(policy: Wishes, manifests: Manifests, hints = hintsFrom([])): ServicePlan {
  const listed = policy.services === 'auto' ? undefined : [...new Set(policy.services)];
  const plan: ServicePlan = {
    services: [],
    env: {},
    schemes: hints.schemes,
    unavailable: [],
    passedOver: [],
  };
  if (listed?.length === 0) return plan;

  const workflows = [...manifests.texts].filter(([path]) => WORKFLOW.test(path));
  const ci = workflowSources(workflows);
  const compose = composeSources(manifests.texts);
  const isCiEnough =
    !listed && ci.sources.some(({ containers }) => containers.some(({ image }) => isKnownImage(image)));
  const signs = { hasEmbedded: hints.hasEmbedded, doesWithoutCompose: testsDoWithoutCompose(workflows) };
  // Rails drops its test database while connected to the one called postgres.
  const isRails = [...manifests.paths].some((path) => path.includes('config/database.yml'));
  for (const source of [...ci.sources, ...(isCiEnough ? [] : compose.sources)]) {
    const offered = source.containers.flatMap(
      (each) => serviceOf(each, source.file, isRails ? 'test' : undefined) ?? [],
    );
    const { doubted = [], why = '' } = (!listed && doubtAbout(source, offered, signs)) || {};
    const own = listed ? [] : offered.filter(({ name }) => isStartedBy(policy, name));
    plan.passedOver.push(...own.map(leftOut(STARTED_BY_POLICY)), ...doubted.map(leftOut(why)));
    if (!listed && !why && plan.services.length === 0) plan.unavailable.push(...unknownIn(source));
    const wanted = offered.filter(
      (each) => listed?.includes(each.name) ?? ![...own, ...doubted].includes(each),
    );
    add(plan, atPortsIn(policy.env, wanted), source.env);
  }
  for (const name of listed ?? []) add(plan, [plainService(name, policy.env)], {});

  const unread = listed || plan.services.length > 0 ? [] : [...ci.unread, ...compose.unread];
  const isAbsent = ({ what }: LeftOut): boolean => !plan.services.some(({ name }) => name === what);
  return {
    ...plan,
    services: plan.services.map((service) => withLogins(service, plan.env, policy.env)),
    unavailable: onceEach(plan.unavailable),
    passedOver: [...onceEach(plan.passedOver).filter(isAbsent), ...unread.map(asUnread)],
  };
}

/** The servers that the tests seem to do without. With DATABASE_URL set, they could fail for want of a driver or a table. */
function doubtAbout(
  { kind, isForTests }: Source,
  services: Service[],
  { hasEmbedded, doesWithoutCompose }: Record<'hasEmbedded' | 'doesWithoutCompose', boolean>,
): { doubted: Service[]; why: string } | undefined {
  if (isForTests) return undefined;
  if (kind === 'compose' && doesWithoutCompose) return { doubted: services, why: NOT_IN_CI };
  if (!hasEmbedded || !services.some(isSql)) return undefined;
  return { doubted: kind === 'compose' ? services : services.filter(isSql), why: OPTIONAL };
}

/** Adds the kinds of server that are new, unless their variables show them to be an alternative to the others. */
function add(plan: ServicePlan, offered: Service[], sourceEnv: Record<string, string>): void {
  const taken = new Set(plan.services.map(({ port }) => port));
  const services = offered
    .filter(({ name }) => !plan.services.some((known) => known.name === name))
    .toSorted((a, b) => rankOf(a) - rankOf(b))
    .map((service) => ({ ...service, port: takePort(service.port, taken) }));
  if (services.length === 0) return;
  const env = variablesFor(services, sourceEnv);
  const isRival = ([name, value]: [string, string]): boolean =>
    addressIn(value) !== undefined && (plan.env[name] ?? value) !== value;
  if (Object.entries(env).some(isRival)) {
    plan.passedOver.push(...services.map(leftOut(ALTERNATIVE)));
    return;
  }
  const room = MAX_SERVICES - plan.services.length;
  plan.services.push(...services.slice(0, room));
  plan.unavailable.push(...services.slice(room).map(leftOut(TOO_MANY)));
  plan.env = { ...env, ...plan.env };
}

/** The first of its kind gets the usual variables. */
function rankOf({ name, hostNames, port }: Service): number {
  return hostNames.some((each) => each.includes('test')) ? 0 : port === USUAL_PORT[name] ? 1 : 2;
}

function takePort(wanted: number, taken: Set<number>): number {
  let port = wanted;
  while (taken.has(port)) port++;
  taken.add(port);
  return port;
}

function unknownIn({ containers, file: because }: Source): LeftOut[] {
  return containers
    .filter(({ image }) => !isKnownImage(image))
    .map(({ image }) => ({ what: shortName(image), because, why: 'is no server that Lathe can start' }));
}

function leftOut(why: string): (service: Service) => LeftOut {
  return ({ name, because }) => ({ what: name, because, why });
}

function asUnread(file: string): LeftOut {
  return { what: file, why: 'was not searched for services, since it is not valid or is past a limit' };
}

function onceEach(all: LeftOut[]): LeftOut[] {
  return all.filter(({ what }, at) => all.findIndex((each) => each.what === what) === at);
}
