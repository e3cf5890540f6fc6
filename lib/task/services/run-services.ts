import type { ServicesReport } from '../../domain/outcome/services.ts';
import type { Codebase } from '../dependencies/codebase.ts';
import type { CommitSetup } from '../dependencies/commit-setup.ts';
import { setupEnvOf } from '../dependencies/credentials.ts';
import type { ToolchainContext } from '../toolchains/install-program.ts';
import type { RunToolchains } from '../toolchains/run-toolchains.ts';
import { identityOf, type Tool } from '../toolchains/toolchain.ts';
import { wantOf } from '../toolchains/wants.ts';
import { environmentFor } from './environment.ts';
import { moveToFreePorts } from './on-host.ts';
import { readServicePlan, type ServicePlan } from './plan.ts';
import type { Service } from './service.ts';
import type { Services } from './services.ts';
import type { ServerTrials } from './trials.ts';

/** What all services on one worker share. */
export interface ServiceContext extends ToolchainContext {
  trials: ServerTrials;
}

/** What became of a server that the plan has. */
interface Outcome {
  service: Service;
  tool: Tool;
  /** Of the extension that it was to have. */
  lacks?: string;
  /** Only if it does not start. */
  log?: string;
}

/** Gets one run its servers. It runs no code of the repository's. */
export class RunServices {
  readonly #context: ServiceContext;
  readonly #codebase: Codebase;
  readonly #toolchains: RunToolchains;
  readonly #setupOf: (commit: string) => Promise<CommitSetup>;
  readonly #trials = new Map<Service, Promise<string | undefined>>();
  #plan?: ServicePlan;

  constructor(
    context: ServiceContext,
    codebase: Codebase,
    toolchains: RunToolchains,
    setupOf: (commit: string) => Promise<CommitSetup>,
  ) {
    this.#context = context;
    this.#codebase = codebase;
    this.#toolchains = toolchains;
    this.#setupOf = setupOf;
  }

  /** Their programs stay on disk while the run has a hold on its toolchains. */
  async provide(): Promise<Services> {
    const { mirror, policy, secrets, headSha, trunkSha = headSha } = this.#codebase;
    const { scratch, settings } = this.#context;
    this.#plan ??= await readServicePlan(mirror, policy, await this.#setupOf(trunkSha));
    const plan = this.#plan;
    const outcomes: Outcome[] = [];
    for (const service of plan.services) outcomes.push(await this.#ready(service, outcomes));

    const ready = outcomes.filter(({ tool, log }) => !tool.problem && !log);
    const services = ready.map(({ service }) => service);
    const moves = scratch.isIsolated ? undefined : await moveToFreePorts(services);
    const { env, leftOut } = environmentFor(
      { ...plan, services },
      policy.env,
      setupEnvOf(settings, secrets).env,
      moves,
    );
    const report = {
      started: ready.map(startedOf),
      leftOut: [...outcomes.flatMap(leftOutOf), ...plan.unavailable, ...leftOut],
    };
    // A guess that fails must not stop a run that can do without it.
    const toolchain = (policy.services === 'auto' ? ready : outcomes).map(toolOf);
    return {
      running: moves?.map(({ to }) => to) ?? services,
      toolchain,
      env,
      report: report.started.length + report.leftOut.length > 0 ? report : undefined,
      identity: [services, plan.env, plan.schemes, policy.env, identityOf(toolchain)],
    };
  }

  async #ready(asked: Service, earlier: Outcome[]): Promise<Outcome> {
    const { policy, signal } = this.#codebase;
    // One PATH has room for one program of each kind.
    const tool =
      earlier.find(({ service }) => service.name === asked.name)?.tool ?? (await this.#obtain(asked));
    if (tool.problem) return { service: asked, tool };
    const lacks =
      tool.want.program === wantOf(programOf(asked), policy).program ? undefined : asked.extension;
    const service = lacks ? { ...asked, extension: undefined } : asked;
    const trial = this.#trials.get(asked) ?? this.#context.trials.failureOf(service, tool, signal);
    this.#trials.set(asked, trial);
    return { service, tool, lacks, log: await trial };
  }

  /** An extension counts for more than the version, and any server for more than none. */
  async #obtain(service: Service): Promise<Tool> {
    const { name, version, because: file } = service;
    const { policy } = this.#codebase;
    const wish = version ? { version, file } : undefined;
    const wants = [programOf(service), name].flatMap((key) => [
      wantOf(key, policy, wish),
      wantOf(key, policy),
    ]);
    let tool: Tool = { want: wantOf(name, policy) };
    for (const want of wants) {
      [tool = tool] = await this.#toolchains.obtain([want]);
      if (!tool.problem) break;
    }
    return tool;
  }
}

/** Its row in the table of programs. */
function programOf({ name, extension }: Service): string {
  return extension ? `${name}-${extension}` : name;
}

function toolOf({ tool, log }: Outcome): Tool {
  const cause = log
    ? `It did not start. The end of its log:\n\n${log}\n\n`
    : tool.problem && `${tool.problem} `;
  return cause
    ? { want: tool.want, problem: `${cause}To run without it, take it out of \`services\`.` }
    : tool;
}

function startedOf({ service, tool: { version = '', want } }: Outcome): ServicesReport['started'][number] {
  const { name, standsInFor, because } = service;
  // MySQL has no such version.
  const isMariaDb = name === 'mysql' && /^1\d\./.test(version);
  if (isMariaDb && standsInFor === 'mariadb') return { name: standsInFor, version, because };
  const isOther = !want.isStrict && version.split('.')[0] !== service.version;
  const wanted = standsInFor ?? (isOther ? service.version : undefined);
  return { name: isMariaDb ? 'mariadb' : name, version, because, ...(wanted && { wanted }) };
}

function leftOutOf({ service: { name, because }, tool, lacks, log }: Outcome): ServicesReport['leftOut'] {
  if (tool.problem) return [{ what: name, because, why: 'cannot be had', log: tool.problem }];
  if (log) return [{ what: name, because, why: 'did not start', log }];
  return lacks ? [{ what: lacks, because, why: 'is an extension that cannot be had' }] : [];
}
