import { Tail } from '../../infra/sandbox/tail.ts';
import type { AgentEvent } from './agent.ts';

/*
 * What an agent prints is copied several times on its way to the archive, so only so much of it is kept:
 * the first half of that from its start, and the second from its end.
 */

const MB = 1024 * 1024;
export const KEPT_BYTES = { events: 4 * MB, text: MB };

/** An event takes about this much memory beside its text. */
const EVENT_BYTES = 100;

/** The end of a private key, which the redactor knows only by its start. */
const REST_OF_KEY = /^(?:[\w+/=]{1,100}\r?\n){0,200}-----END /;

export class KeptText {
  readonly #half: number;
  readonly #start: Tail;
  readonly #end: Tail;

  constructor(keptBytes: number) {
    this.#half = keptBytes / 2;
    [this.#start, this.#end] = [new Tail(this.#half), new Tail(this.#half)];
  }

  add(chunk: Buffer): void {
    const room = this.#half - this.#start.length;
    this.#start.add(chunk.subarray(0, room));
    this.#end.add(chunk.subarray(room));
  }

  /** Cut between lines, since half a secret is not found. */
  toString(): string {
    const [start, end] = [this.#start.bytes, this.#end.bytes];
    if (this.#end.length <= this.#half) return Buffer.concat([start, end]).toString();
    const first = start.subarray(0, start.lastIndexOf('\n') + 1);
    const lines = end.toString('utf8', end.indexOf('\n') + 1 || end.length);
    const last = lines.replace(REST_OF_KEY, '-----END ');
    const leftOut = this.#half + this.#end.length - first.length - Buffer.byteLength(last);
    return `${first}${notice(leftOut, 'bytes')}\n${last}`;
  }
}

export class KeptEvents {
  readonly #start: AgentEvent[] = [];
  readonly #end: { event: AgentEvent; bytes: number }[] = [];
  #startRoom = KEPT_BYTES.events / 2;
  #endRoom = KEPT_BYTES.events / 2;
  #leftOut = 0;

  add(event: AgentEvent): void {
    const bytes = EVENT_BYTES + JSON.stringify(event).length;
    if (this.#startRoom > 0) {
      this.#startRoom -= bytes;
      this.#start.push(event);
      return;
    }
    this.#end.push({ event, bytes });
    for (this.#endRoom -= bytes; this.#endRoom < 0; this.#leftOut++)
      this.#endRoom += this.#end.shift()?.bytes ?? 0;
  }

  get all(): AgentEvent[] {
    const gap: AgentEvent[] =
      this.#leftOut > 0 ? [{ kind: 'message', text: notice(this.#leftOut, 'events') }] : [];
    return [...this.#start, ...gap, ...this.#end.map(({ event }) => event)];
  }
}

function notice(count: number, unit: string): string {
  return `[Lathe left out ${count} ${unit} here.]`;
}
