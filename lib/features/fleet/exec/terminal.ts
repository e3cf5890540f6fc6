import { PassThrough } from 'node:stream';
import { STREAM_START } from '../../../infra/redis/stream.ts';
import type { SandboxCommand } from '../../../infra/sandbox/sandbox.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import { pause } from '../../../util/repeat.ts';
import type { OutputChunk } from '../records/session-record.ts';
import type { Sessions } from '../records/sessions.ts';
import { type ExecLimits, idleReason } from './limits.ts';
import { Recorder } from './recorder.ts';

type Streams = Pick<SandboxCommand, 'stdin' | 'onBytes' | 'onErrorBytes' | 'whenReady'>;

interface TerminalParts {
  sessions: Sessions;
  redactor: Redactor;
  limits: ExecLimits;
}

/** Joins one command's standard streams to its session in the store. */
export class Terminal {
  readonly #parts: TerminalParts;
  readonly #sessionId: string;
  readonly #recorder: Recorder;
  readonly #hangUp = new AbortController();
  readonly #over = new AbortController();
  #idle?: NodeJS.Timeout;

  constructor(parts: TerminalParts, sessionId: string) {
    this.#parts = parts;
    this.#sessionId = sessionId;
    this.#recorder = new Recorder(parts.redactor);
  }

  /** Aborts when the command is idle, or its session cannot be read or written any more. */
  get hungUp(): AbortSignal {
    return this.#hangUp.signal;
  }

  /** Resolves when `run` has, and all of its output is stored. */
  async connect<T>(run: (streams: Streams) => Promise<T>): Promise<T> {
    const { limits } = this.#parts;
    this.#idle = setTimeout(() => this.#hangUp.abort(new Error(idleReason(limits))), limits.idleMs);
    // It needs no back-pressure: the store limits a session's input.
    const stdin = new PassThrough();
    const loops = [
      this.#recorder.record((chunks) => this.#store(chunks), this.#over.signal),
      this.#type(stdin),
      this.#endUnattendedInput(),
    ];
    for (const loop of loops) loop.catch((error) => this.#hangUp.abort(error));
    try {
      return await run({
        stdin,
        onBytes: (bytes) => this.#record('stdout', bytes),
        onErrorBytes: (bytes) => this.#record('stderr', bytes),
        whenReady: () => this.#recorder.whenReady(),
      });
    } finally {
      this.#over.abort();
      await Promise.all(loops).finally(() => clearTimeout(this.#idle));
    }
  }

  #record(stream: OutputChunk['stream'], bytes: Buffer): void {
    this.#idle?.refresh();
    this.#recorder.add(stream, bytes);
  }

  async #store(chunks: OutputChunk[]): Promise<void> {
    const isOpen = await this.#parts.sessions.append(this.#sessionId, chunks);
    if (!isOpen) this.#hangUp.abort(new Error('The session was closed.'));
  }

  async #type(stdin: PassThrough): Promise<void> {
    const input = this.#parts.sessions.input(this.#sessionId);
    for await (const { value } of input.follow(STREAM_START, this.#over.signal)) {
      if (value.type === 'eof') break;
      this.#record('stdin', Buffer.from(value.data));
      stdin.write(value.data);
    }
    stdin.end();
  }

  async #endUnattendedInput(): Promise<void> {
    const { sessions, limits } = this.#parts;
    if (await pause(limits.unattendedMs, this.#over.signal))
      await sessions.endInputIfUnattended(this.#sessionId);
  }
}
