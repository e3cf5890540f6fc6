import { createHmac, randomUUID } from 'node:crypto';
import { request } from 'node:http';
import { type EventName, webhookProblem } from './schemas/schemas.ts';
import type { World } from './world.ts';

const deadlineMs = 10_000;
const loopback = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(\/|$)/;
/** An App that can write checks gets these without asking. */
const alwaysSubscribed = ['check_run', 'check_suite'];

export interface Payload {
  action: string;
  sender: { login: string };
  repository: { id: number };
  installation: { id: number };
  [key: string]: unknown;
}

export interface Delivery {
  /** Above 2^53, as on GitHub. */
  id: bigint;
  guid: string;
  event: string;
  action: string;
  payload: Payload;
  isRedelivery: boolean;
  createdAt: string;
  /** The receiver's HTTP status. Undefined while there is no answer, and if none came. */
  status?: number;
  /** Undefined while it is held or under way. */
  durationMs?: number;
}

/** Signs and sends webhooks, once each. Like GitHub, it never retries on its own. */
export class Webhooks {
  readonly deliveries: Delivery[] = [];
  readonly #world: World;
  readonly #closed: AbortSignal;
  readonly #inFlight = new Set<Promise<void>>();
  readonly #toDrop: string[] = [];
  #held?: Delivery[];
  #lastId = 3_804_004_623_172_239_366n;

  constructor(world: World, closed: AbortSignal) {
    this.#world = world;
    this.#closed = closed;
  }

  /** Resolves once the receiver has answered, or at once if the delivery is held, lost or not due. */
  async send(name: EventName, payload: Payload): Promise<Delivery> {
    const problem = webhookProblem(name, payload);
    if (problem) this.#world.violations.push(`The ${name} webhook fails GitHub's schema: ${problem}`);
    const event = name.slice(0, name.indexOf('.'));
    const delivery = this.#attempt({ guid: randomUUID(), event, payload, isRedelivery: false });
    const isDue = this.#isDue(delivery);
    if (isDue) this.deliveries.push(delivery);
    this.#world.notify();
    if (!isDue) return delivery;

    const drop = this.#toDrop.findIndex((dropped) => dropped === event || dropped === name);
    if (drop < 0) await this.#dispatch(delivery);
    else {
      this.#toDrop.splice(drop, 1);
      delivery.durationMs = deadlineMs;
    }
    return delivery;
  }

  async redeliver({ guid, event, payload }: Delivery, newGuid: boolean): Promise<Delivery> {
    const again = this.#attempt({
      guid: newGuid ? randomUUID() : guid,
      event,
      payload,
      isRedelivery: !newGuid,
    });
    this.deliveries.push(again);
    await this.#dispatch(again);
    return again;
  }

  hold(): () => Promise<void> {
    this.#held ??= [];
    return async () => {
      const held = this.#held ?? [];
      this.#held = undefined;
      for (const delivery of held) await this.#dispatch(delivery);
    };
  }

  drop(event: string, count: number): void {
    this.#toDrop.push(...Array<string>(count).fill(event));
  }

  async settled(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  #attempt(of: Pick<Delivery, 'guid' | 'event' | 'payload' | 'isRedelivery'>): Delivery {
    return { ...of, id: ++this.#lastId, action: of.payload.action, createdAt: this.#world.now() };
  }

  #isDue({ event, payload }: Delivery): boolean {
    const world = this.#world;
    if (!world.registeredApp || !world.isActive(payload.installation.id)) return false;
    if (payload.sender.login === world.botLogin && !world.switches.appHearsItself) return false;
    return [...world.app.events, ...alwaysSubscribed].includes(event);
  }

  async #dispatch(delivery: Delivery): Promise<void> {
    if (this.#held) {
      this.#held.push(delivery);
      return;
    }
    const started = Date.now();
    const flight = this.#post(delivery).then((status) => {
      Object.assign(delivery, { status, durationMs: Date.now() - started });
      this.#inFlight.delete(flight);
      this.#world.notify();
    });
    this.#inFlight.add(flight);
    await flight;
  }

  async #post({ guid, event, payload }: Delivery): Promise<number | undefined> {
    const { hookUrl, app } = this.#world;
    // A manifest can name any host, and nothing simulated may leave this machine.
    if (!hookUrl || !loopback.test(hookUrl)) return undefined;
    const body = JSON.stringify(payload);
    const headers = {
      'content-type': 'application/json',
      'user-agent': 'GitHub-Hookshot/simulated',
      'x-github-delivery': guid,
      'x-github-event': event,
      'x-github-hook-installation-target-id': app.id,
      'x-github-hook-installation-target-type': 'integration',
      'x-hub-signature-256': `sha256=${createHmac('sha256', app.webhookSecret).update(body).digest('hex')}`,
    };
    return new Promise((resolve) => {
      const options = { method: 'POST', headers, agent: false, timeout: deadlineMs, signal: this.#closed };
      const outgoing = request(hookUrl, options, (answer) => resolve(answer.resume().statusCode));
      outgoing.on('timeout', () => outgoing.destroy());
      outgoing.on('error', () => resolve(undefined));
      outgoing.end(body);
    });
  }
}
