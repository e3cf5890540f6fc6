import type { WebSocket } from '@fastify/websocket';
import type { FastifyRequest } from 'fastify';
import pLimit from 'p-limit';
import { actorOf, credit } from '../../lib/domain/intent/callers.ts';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import { INPUT_LIMITS, SESSION_KEYS } from '../../lib/features/fleet/records/sessions.ts';
import { STREAM_START } from '../../lib/infra/redis/stream.ts';
import { parseJsonObject } from '../../lib/util/json.ts';
import { pause } from '../../lib/util/repeat.ts';
import { identify } from './access.ts';
import type { ApiContext } from './context.ts';
import { ClientFrame, type ServerFrame } from './schemas/sessions.ts';
import { requireSession } from './session-lookup.ts';
import { canType, chunksFor, describeEnding } from './views/session.ts';

const RECHECK_MS = 3000;
const BATCH = 100;
const CLOSE = { normal: 1000, policy: 1008, error: 1011 };
const REVOKED = { type: 'error', code: 'UNAUTHORIZED', error: 'The token is no longer valid.' } as const;
const BROKEN = { type: 'error', code: 'INTERNAL_ERROR', error: 'Lathe had a fault. Connect again.' } as const;

const NOT_SENT = {
  closed: "The command's input is closed.",
  full: `A session takes ${INPUT_LIMITS.bytes / 2 ** 20} MiB of input, in at most ${INPUT_LIMITS.frames} frames.`,
};

type Path = { id: string; sid: string };

/** One client's WebSocket to one session. */
export class SessionSocket {
  readonly #context: ApiContext;
  readonly #socket: WebSocket;
  readonly #request: FastifyRequest;
  readonly #path: Path;
  readonly #gone = new AbortController();
  /** By Lathe. What a client sent before it left of its own accord still counts. */
  #isEnded = false;
  #audited?: Promise<unknown>;

  constructor(context: ApiContext, socket: WebSocket, request: FastifyRequest<{ Params: Path }>) {
    this.#context = context;
    this.#socket = socket;
    this.#request = request;
    this.#path = request.params;
  }

  /** It listens before it awaits anything, since a frame that nobody listens for is lost. */
  serve(): void {
    const socket = this.#socket;
    const inOrder = pLimit(1);
    const mayType = this.#attach();
    socket.on('close', () => this.#gone.abort());
    socket.on('message', (data) => {
      // A client that sends faster than the store takes it is made to wait.
      socket.pause();
      inOrder(async () => {
        await mayType
          .then((may) => this.#receive(data.toString(), may))
          .catch((error) => (error instanceof Refusal ? this.#refuse(error) : this.#fail(error)));
        if (inOrder.pendingCount === 0) socket.resume();
      });
    });
    Promise.all([mayType.then(() => this.#follow()), this.#recheck()]).catch((error) => this.#fail(error));
  }

  async #attach(): Promise<boolean> {
    const session = await requireSession(this.#context, this.#path);
    if (!canType(this.#request.caller, session)) return false;
    await this.#context.store.sessions.attend(session.id);
    return true;
  }

  async #follow(): Promise<void> {
    const { sessions, watcher } = this.#context.store;
    const { sid } = this.#path;
    const { signal } = this.#gone;
    let last = STREAM_START;
    const ended = await watcher.waitFor(
      [SESSION_KEYS.record(sid), SESSION_KEYS.output(sid)],
      signal,
      async () => {
        while (!signal.aborted) {
          // The record first: output that is read after the session has closed is all of it.
          const session = await requireSession(this.#context, this.#path);
          const entries = await sessions.output(sid).read(last, BATCH);
          for (const chunk of chunksFor(this.#request.caller, session, entries))
            await this.#send({ type: 'output', ...chunk });
          last = entries.at(-1)?.id ?? last;
          if (entries.length < BATCH) return session.ending && session;
        }
        return undefined;
      },
    );
    if (ended) this.#end(CLOSE.normal, { type: 'exit', ...describeEnding(ended) });
  }

  /** The ping keeps a reverse proxy from closing the socket of a quiet command. */
  async #recheck(): Promise<void> {
    while (await pause(RECHECK_MS, this.#gone.signal)) {
      if (await identify(this.#context, this.#request)) this.#socket.ping();
      else this.#end(CLOSE.policy, REVOKED);
    }
  }

  async #receive(text: string, mayType: boolean): Promise<void> {
    if (this.#isEnded) return;
    const frame = ClientFrame.safeParse(parseJsonObject(text)).data;
    if (!frame)
      throw new Refusal('INVALID_BODY', 'A frame is {"type":"stdin","data":"..."} or {"type":"eof"}.');
    if (!mayType)
      throw new Refusal('FORBIDDEN', 'Only the token that opened the session, or an admin, may type.');
    this.#audited ??= this.#auditTyping();
    await this.#audited;
    const outcome = await this.#context.store.sessions.send(this.#path.sid, frame);
    if (outcome === 'full') throw new Refusal('BODY_TOO_LARGE', NOT_SENT.full);
    if (outcome === 'closed' && frame.type !== 'eof') throw new Refusal('INVALID_STATE', NOT_SENT.closed);
  }

  /** What is typed may be a secret, so the audit has only who typed. */
  async #auditTyping(): Promise<void> {
    const { store, now } = this.#context;
    const { id, intentId: intent } = await requireSession(this.#context, this.#path);
    const who = credit(actorOf(this.#request.caller));
    const fact = {
      event: 'session-input',
      timestamp: now().toISOString(),
      ...who,
      intent,
      detail: { session: id },
    } as const;
    await store.intents.write({ intents: [], jobs: [], audit: [fact] });
  }

  #refuse({ code, message }: Refusal): Promise<void> {
    return this.#send({ type: 'error', code, error: message });
  }

  #fail(err: unknown): void {
    if (this.#gone.signal.aborted) return;
    this.#request.log.error({ err, sessionId: this.#path.sid }, "A session's WebSocket failed");
    this.#end(CLOSE.error, BROKEN);
  }

  /** Resolves once the frame is on its way, or cannot be sent, so a slow client holds little memory. */
  #send(frame: ServerFrame): Promise<void> {
    return new Promise((resolve) => this.#socket.send(JSON.stringify(frame), () => resolve()));
  }

  #end(code: number, lastFrame: ServerFrame): void {
    this.#isEnded = true;
    this.#gone.abort();
    this.#socket.send(JSON.stringify(lastFrame));
    this.#socket.close(code);
  }
}
