import type { Redis } from 'ioredis';
import { type Guard, type RedisCommand, writeIf } from '../../../infra/redis/atomic.ts';
import type { KeyWatcher } from '../../../infra/redis/key-watcher.ts';
import { DAY, PREFIX } from '../../../infra/redis/keys.ts';
import { Stream } from '../../../infra/redis/stream.ts';
import type { Feed } from '../../../infra/store/feed.ts';
import {
  OutputChunk,
  SessionEnding,
  SessionInput,
  SessionOpening,
  type SessionRecord,
  SessionStatus,
  StdinState,
} from './session-record.ts';

export const SESSION_KEYS = {
  record: (id: string): string => `${PREFIX}:session:${id}`,
  output: (id: string): string => `${PREFIX}:session-output:${id}`,
  input: (id: string): string => `${PREFIX}:session-input:${id}`,
  ofSprite: (sprite: string): string => `${PREFIX}:sessions:${sprite}`,
};

/** More is refused, since a stream that dropped its oldest entries would garble what a command reads. */
export const INPUT_LIMITS = { bytes: 1024 * 1024, frames: 10_000 };

const KEPT_SECONDS = 7 * DAY;
const KEPT_CHUNKS = 5000;
const LISTED = 200;

/** Exec sessions, with their input and output. */
export class Sessions {
  readonly #redis: Redis;
  readonly #watcher: KeyWatcher;
  readonly #feed: Feed;

  constructor(redis: Redis, watcher: KeyWatcher, feed: Feed) {
    this.#redis = redis;
    this.#watcher = watcher;
    this.#feed = feed;
  }

  /**
   * For the write that stores its Intent. That is stale unless `previousId` is still the Sprite's newest
   * session. `stdin`, if given, is all of the command's input.
   */
  writeToOpen(
    opening: SessionOpening,
    { previousId, stdin }: { previousId?: string; stdin?: string },
  ): { guards: Guard[]; commands: RedisCommand[] } {
    const { id, sprite } = opening;
    const [record, list] = [SESSION_KEYS.record(id), SESSION_KEYS.ofSprite(sprite)];
    const isGiven = stdin !== undefined;
    return {
      guards: [{ read: ['LINDEX', list, 0], is: previousId }],
      commands: [
        ['HSET', record, 'json', JSON.stringify(opening), 'status', 'connecting'],
        ['HSET', record, 'stdin', isGiven ? 'closed' : 'awaited'],
        ...(isGiven ? this.input(id).commandsToAdd({ type: 'stdin', data: stdin }, { type: 'eof' }) : []),
        ['LPUSH', list, id],
        ['LTRIM', list, 0, LISTED - 1],
        ...this.#commandsToKeepAndAnnounce(opening),
      ],
    };
  }

  async find(id: string): Promise<SessionRecord | undefined> {
    const [{ json, status, stdin, ending }, chunks] = await Promise.all([
      this.#redis.hgetall(SESSION_KEYS.record(id)),
      this.#redis.xlen(SESSION_KEYS.output(id)),
    ]);
    if (!json) return undefined;
    return {
      ...SessionOpening.parse(JSON.parse(json)),
      status: SessionStatus.parse(status),
      stdin: StdinState.parse(stdin),
      ending: ending ? SessionEnding.parse(JSON.parse(ending)) : undefined,
      chunks,
    };
  }

  /** Newest first. Only the first can be open. Some may have expired. */
  idsOf(sprite: string): Promise<string[]> {
    return this.#redis.lrange(SESSION_KEYS.ofSprite(sprite), 0, -1);
  }

  output(id: string): Stream<OutputChunk> {
    const shape = { schema: OutputChunk, maxLength: KEPT_CHUNKS, keptSeconds: KEPT_SECONDS };
    return new Stream(this.#redis, this.#watcher, { key: SESSION_KEYS.output(id), ...shape });
  }

  input(id: string): Stream<SessionInput> {
    const shape = { schema: SessionInput, maxLength: INPUT_LIMITS.frames + 1, keptSeconds: KEPT_SECONDS };
    return new Stream(this.#redis, this.#watcher, { key: SESSION_KEYS.input(id), ...shape });
  }

  /** True for one caller only, so that no command runs twice. */
  async start(id: string): Promise<boolean> {
    const session = await this.find(id);
    if (!session) return false;
    const commands = [set(id, 'status', 'running'), ...this.#commandsToKeepAndAnnounce(session)];
    return !(await writeIf(this.#redis, [has(id, 'status', 'connecting')], commands));
  }

  /** False once the session is closed: its output is then final. */
  async append(id: string, chunks: OutputChunk[]): Promise<boolean> {
    const commands = this.output(id).commandsToAdd(...chunks);
    return !(await writeIf(this.#redis, [has(id, 'status', 'running')], commands));
  }

  /** Someone who may type has attached. */
  async attend(id: string): Promise<void> {
    await writeIf(this.#redis, [has(id, 'stdin', 'awaited')], [set(id, 'stdin', 'open')]);
  }

  async endInputIfUnattended(id: string): Promise<void> {
    const commands = [set(id, 'stdin', 'unattended'), ...this.input(id).commandsToAdd({ type: 'eof' })];
    await writeIf(this.#redis, [has(id, 'stdin', 'awaited')], commands);
  }

  /** Only after `attend`. */
  async send(id: string, input: SessionInput): Promise<'sent' | 'closed' | 'full'> {
    const record = SESSION_KEYS.record(id);
    const isOpen = has(id, 'stdin', 'open');
    const add = this.input(id).commandsToAdd(input);
    if (input.type === 'eof')
      return (await writeIf(this.#redis, [isOpen], [set(id, 'stdin', 'closed'), ...add])) ? 'closed' : 'sent';
    for (;;) {
      const [bytesBefore, framesBefore] = await this.#redis.hmget(record, 'inputBytes', 'inputFrames');
      const bytes = Number(bytesBefore) + Buffer.byteLength(input.data);
      const frames = Number(framesBefore) + 1;
      if (bytes > INPUT_LIMITS.bytes || frames > INPUT_LIMITS.frames) return 'full';
      const guards = [isOpen, has(id, 'inputFrames', framesBefore ?? undefined)];
      const count = ['HSET', record, 'inputBytes', bytes, 'inputFrames', frames];
      const failed = await writeIf(this.#redis, guards, [count, ...add]);
      if (!failed) return 'sent';
      if (failed === isOpen) return 'closed';
    }
  }

  /** The first ending stays. Harmless on a session that is closed, or unknown. */
  async close(id: string, ending: SessionEnding): Promise<void> {
    const session = await this.find(id);
    if (!session) return;
    await writeIf(
      this.#redis,
      [has(id, 'ending', undefined)],
      [
        set(id, 'status', 'closed'),
        set(id, 'ending', JSON.stringify(ending)),
        set(id, 'stdin', session.stdin === 'unattended' ? 'unattended' : 'closed'),
        // What was typed is not redacted here, as it is in the output.
        ['DEL', SESSION_KEYS.input(id)],
        ...this.#commandsToKeepAndAnnounce(session),
      ],
    );
  }

  #commandsToKeepAndAnnounce({ id, sprite }: SessionOpening): RedisCommand[] {
    const keys = [SESSION_KEYS.record(id), SESSION_KEYS.output(id), SESSION_KEYS.ofSprite(sprite)];
    return [
      ...keys.map((key) => ['EXPIRE', key, KEPT_SECONDS]),
      ...this.#feed.commandsToAdd({ kind: 'sprite', id: sprite }),
    ];
  }
}

function has(id: string, field: string, value: string | undefined): Guard {
  return { read: ['HGET', SESSION_KEYS.record(id), field], is: value };
}

function set(id: string, field: string, value: string): RedisCommand {
  return ['HSET', SESSION_KEYS.record(id), field, value];
}
