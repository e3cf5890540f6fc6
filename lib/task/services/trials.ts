import { LRUCache } from 'lru-cache';
import { sha256 } from '../../util/digest.ts';
import type { ScratchSandboxes } from '../dependencies/scratch-sandboxes.ts';
import { failureOf } from '../dependencies/shell.ts';
import { identityOf, type Tool } from '../toolchains/toolchain.ts';
import { moveToFreePorts } from './on-host.ts';
import type { Service } from './service.ts';
import { withServices } from './services.ts';

const LIMITS = { timeoutMs: 180_000, maxOutputBytes: 1024 * 1024 };
const LOG_CHARACTERS = 2000;

/** Starts servers in an empty sandbox, so that one that fails is known before an agent is paid for. */
export class ServerTrials {
  readonly #scratch: ScratchSandboxes;
  /** A new database takes seconds to make. */
  readonly #passed = new LRUCache<string, true>({ max: 1000 });

  constructor(scratch: ScratchSandboxes) {
    this.#scratch = scratch;
  }

  /** The end of the server's log, if it does not start. */
  async failureOf(service: Service, tool: Tool, signal: AbortSignal): Promise<string | undefined> {
    const key = sha256(JSON.stringify([service, identityOf([tool])]));
    if (this.#passed.get(key)) return undefined;
    const { ending, stderr } = await this.#scratch.use(async (sandbox) => {
      await sandbox.create();
      const running = sandbox.isIsolated ? [service] : (await moveToFreePorts([service])).map(({ to }) => to);
      const commandEnv = withServices(
        { env: {}, pathFirst: [] },
        { running, toolchain: [tool], env: {} },
        sandbox,
      );
      return sandbox.run({ ...commandEnv, ...LIMITS, argv: ['true'], signal });
    });
    signal.throwIfAborted();
    const failure = failureOf(ending);
    if (failure)
      return (
        stderr
          .replace(/^Lathe: .*\n/m, '')
          .slice(-LOG_CHARACTERS)
          .trim() || `It ${failure}.`
      );
    this.#passed.set(key, true);
    return undefined;
  }
}
