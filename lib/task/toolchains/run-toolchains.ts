import { shellWord } from '../../domain/messages/text/format.ts';
import type { Release } from '../../util/folder-lock.ts';
import { installProgram, keepUnavailable, type ToolchainContext } from './install-program.ts';
import { Unavailable } from './installers.ts';
import { probe, versionIn } from './probe.ts';
import type { Program } from './program.ts';
import { programNamed } from './programs.ts';
import { fits, lineOf, NONE, runnableOn } from './ranges.ts';
import type { Installed } from './store.ts';
import { type Tool, type Toolchain, toolchainEnv } from './toolchain.ts';
import type { Want } from './wants.ts';

/** Gets one run its programs: the worker's own where they fit, and otherwise installed ones. */
export class RunToolchains {
  readonly #context: ToolchainContext;
  readonly #signal: AbortSignal;
  /** Asked anew for each run, since the host may be upgraded. */
  readonly #answers = new Map<string, Promise<string>>();
  readonly #installs = new Map<string, Promise<Installed | Unavailable>>();
  /** They outlast a hold, so that a mirror that does not answer is waited for only once. */
  readonly #failures = new Map<string, Unavailable>();
  #holders = 0;

  constructor(context: ToolchainContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
  }

  /** What `obtain` gives stays on disk while the run has a hold. */
  hold(): Release {
    this.#holders++;
    return async () => {
      if (--this.#holders > 0 || this.#installs.size === 0) return;
      const installs = [...this.#installs.values()];
      this.#installs.clear();
      for (const outcome of await Promise.allSettled(installs))
        if (outcome.status === 'fulfilled' && 'release' in outcome.value) await outcome.value.release();
      await this.#context.store.trim();
    };
  }

  /** A want that cannot be met is in the result too, with its problem. Runs no code of the repository's. */
  async obtain(wants: Want[]): Promise<Toolchain> {
    const runtimeOf = ({ program: { runsOn = '' }, folder }: Want): Want | undefined =>
      wants.find((other) => other.folder === folder && other.name === programNamed(runsOn)?.names[0]);
    // Where the runtime may be replaced, it is too early to ask what runs on it.
    await this.#ask(wants.filter((want) => !runtimeOf(want)?.asked).map(({ program }) => program.probe));
    const toolchain: Toolchain = [];
    for (const want of wants) {
      const runtime = toolchain.find((tool) => tool.want === runtimeOf(want));
      toolchain.push(await this.#obtainOne(want, runtime));
    }
    return toolchain;
  }

  /** The version or else the path of the worker's own programs. Empty for one that the sandbox lacks. */
  onWorker(names: string[]): Promise<string[]> {
    return this.#ask(names.map((name) => programNamed(name)?.probe ?? `command -v -- ${shellWord(name)}`));
  }

  async #obtainOne(want: Want, runtime?: Tool): Promise<Tool> {
    const { program, range, asked, isStrict } = want;
    const answer = await this.#answerOf(program, runtime?.prefix ? runtime : undefined);
    const version = versionIn(answer);
    const own = { want, version, isBundled: program.isBundled && runtime?.prefix !== undefined };
    // Such as `nightly`, which no number tells from a release.
    const kind = range === NONE && /^[a-z]+/.exec(asked?.version.toLowerCase() ?? '')?.[0];
    if (version && (kind ? answer.toLowerCase().includes(kind) : fits(version, range))) return own;

    const runnable = runtime?.version ? runnableOn(runtime.version, range, program) : range;
    const installed = await this.#install({ ...want, range: runnable });
    if (!(installed instanceof Unavailable))
      return {
        want,
        version: installed.version,
        prefix: installed.prefix,
        isStandIn: !fits(installed.version, range),
      };
    if (want.widerRange) {
      const wider = { ...want, range: want.widerRange, widerRange: undefined };
      return { ...(await this.#obtainOne(wider, runtime)), want, isStandIn: true };
    }
    if (program.orElse)
      return { ...(await this.#obtainOne({ ...want, program: program.orElse }, runtime)), want };
    const line = !isStrict && lineOf(range, program);
    const isNear = version && line && fits(version, line);
    return { ...own, isStandIn: Boolean(version), ...(!isNear && { problem: installed.message }) };
  }

  /** What came with an installed runtime cannot change, so one run asks for all. */
  async #answerOf({ probe: line, isBundled }: Program, runtime?: Tool): Promise<string> {
    const { bundled } = this.#context;
    const key = JSON.stringify([line, runtime?.prefix]);
    const answer = bundled.get(key) ?? (await this.#ask([line], runtime))[0] ?? '';
    if (runtime && isBundled && answer) bundled.set(key, answer);
    return answer;
  }

  async #install(want: Want): Promise<Installed | Unavailable> {
    const key = JSON.stringify([want.name, want.program.sources, want.range, want.isStrict]);
    const failure = this.#failures.get(key);
    if (failure) return failure;
    const install =
      this.#installs.get(key) ?? installProgram(this.#context, want, this.#signal).catch(keepUnavailable);
    this.#installs.set(key, install);
    const outcome = await install;
    if (outcome instanceof Unavailable) this.#failures.set(key, outcome);
    return outcome;
  }

  /** All that are new go to one sandbox. */
  #ask(lines: string[], runtime?: Tool): Promise<string[]> {
    const keyOf = (line: string): string => JSON.stringify([line, runtime?.prefix]);
    const unknown = [...new Set(lines)].filter((line) => !this.#answers.has(keyOf(line)));
    if (unknown.length > 0) {
      const answers = probe(
        this.#context,
        unknown,
        this.#signal,
        runtime && ((sandbox) => toolchainEnv([runtime], sandbox)),
      );
      for (const [index, line] of unknown.entries())
        this.#answers.set(
          keyOf(line),
          answers.then((all) => all[index] ?? ''),
        );
    }
    return Promise.all(lines.map((line) => this.#answers.get(keyOf(line)) ?? ''));
  }
}
