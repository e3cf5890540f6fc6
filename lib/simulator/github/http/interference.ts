import { STATUS_CODES } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { type Answer, json } from './exchange.ts';

export interface RequestPattern {
  method: string;
  /** Tried on the path as `requests` records it: without `/api/v3` and without the query. */
  path: RegExp;
  /** Carry the request out first, and interfere only with its answer. */
  afterWrite?: boolean;
}

export interface Failure extends RequestPattern {
  status: number;
  message?: string;
  headers?: Record<string, string>;
  times?: number;
}

export interface Pause {
  reached: Promise<void>;
  release(): void;
}

interface Stall extends RequestPattern {
  reach(): void;
  released: Promise<void>;
}

function signal(): [Promise<void>, () => void] {
  let fire = (): void => {};
  const fired = new Promise<void>((resolve) => {
    fire = resolve;
  });
  return [fired, fire];
}

function takeMatch<T extends RequestPattern>(patterns: T[], method: string, path: string): T | undefined {
  const index = patterns.findIndex(
    (each) => each.method.toUpperCase() === method && path.search(each.path) >= 0,
  );
  return index < 0 ? undefined : patterns.splice(index, 1)[0];
}

async function wait(stall: Stall): Promise<void> {
  stall.reach();
  await stall.released;
  // Two turns of the event loop hold one poll, which notices a client that died just before the release.
  await setImmediate();
  await setImmediate();
}

/** The failures and stalls that a test has ordered. */
export class Interference {
  /** The status that answers everything. */
  outage?: number;
  readonly #failures: Failure[] = [];
  readonly #stalls: Stall[] = [];
  readonly #releases: (() => void)[] = [];

  failNext(failure: Failure): void {
    this.#failures.push(...Array<Failure>(failure.times ?? 1).fill(failure));
  }

  pause(pattern: RequestPattern): Pause {
    const [reached, reach] = signal();
    const [released, release] = signal();
    this.#stalls.push({ ...pattern, reach, released });
    this.#releases.push(release);
    return { reached, release };
  }

  releaseAll(): void {
    for (const release of this.#releases) release();
  }

  /** Undefined when the client left during a stall, and the request was not carried out. */
  async around(
    request: { method: string; path: string; isAbandoned(): boolean },
    carryOut: () => Promise<Answer>,
  ): Promise<Answer | undefined> {
    if (this.outage) return json(this.outage, { message: STATUS_CODES[this.outage] });
    const stall = takeMatch(this.#stalls, request.method, request.path);
    if (stall && !stall.afterWrite) {
      await wait(stall);
      if (request.isAbandoned()) return undefined;
    }
    const failure = takeMatch(this.#failures, request.method, request.path);
    if (failure?.afterWrite) await carryOut();
    const answer = failure
      ? json(failure.status, { message: failure.message ?? STATUS_CODES[failure.status] }, failure.headers)
      : await carryOut();
    if (stall?.afterWrite) await wait(stall);
    return answer;
  }
}
