import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Command, Parsed } from '../../domain/commands/command.ts';
import type { VisibleText } from '../../domain/commands/visible-text.ts';
import { type Kind, type ReadRequest, type Result, read } from './read.ts';
import { Threads } from './threads.ts';

/** Characters. No text this short is slow, and most are, so they need no thread. */
export const SHORT = 600;
/** The slowest ordinary text, a table of 65,536 characters, takes about a second. */
const LIMIT_MS = 5000;
/** An author's slow texts may take one part in this many of a thread's time. */
const SHARE = 30;
/** How far ahead of that share an author may be, in texts that reach the limit. */
const LEEWAY = 1.5;

interface Author {
  oneAtATime: LimitFunction;
  /** When they are back within their share, after slow texts. */
  debtEndsAt: number;
}

/**
 * Reads people's Markdown without holding up the event loop. A text is read whole or not at all, since half of
 * one can show what the whole hides. Each author's texts are read one at a time. After slow ones, that
 * author's long texts are refused for a while, so that nobody can keep the threads from everyone else.
 */
export class Reader {
  readonly #threads = new Threads();
  readonly #authors = new LRUCache<string, Author>({
    max: 10_000,
    memoMethod: () => ({ oneAtATime: pLimit(1), debtEndsAt: 0 }),
  });
  readonly #limitMs: number;
  readonly #now: () => number;

  constructor({ limitMs = LIMIT_MS, now = (): number => performance.now() } = {}) {
    this.#limitMs = limitMs;
    this.#now = now;
  }

  /** The first command in a comment, if it has one. */
  async command(text: string, author: string, slug?: string): Promise<Parsed<Command> | undefined> {
    const done = await this.#read({ kind: 'parseCommand', text, slug }, author);
    return done ? done.result : { mistake: { kind: 'unreadable' } };
  }

  /** What GitHub shows of a text. Undefined if it cannot be read in time. */
  async visible(text: string, author: string | undefined): Promise<VisibleText | undefined> {
    return (await this.#read({ kind: 'visibleText', text }, author))?.result;
  }

  /** All who are not named count as one author. */
  async #read<K extends Kind>(
    reading: ReadRequest<K>,
    name = '',
  ): Promise<{ result: Result<K> } | undefined> {
    if (reading.text.length <= SHORT) {
      // A hundred in a row would add up.
      await setImmediate();
      return { result: read(reading) };
    }
    const author = this.#authors.memo(name);
    return author.oneAtATime(async () => {
      if (author.debtEndsAt - this.#now() > LEEWAY * this.#limitMs * SHARE) return undefined;
      const { done, spentMs } = await this.#threads.attempt(reading, this.#limitMs);
      const excessMs = done ? Math.max(0, spentMs - usualMs(reading.text)) : this.#limitMs;
      author.debtEndsAt = Math.max(author.debtEndsAt, this.#now()) + excessMs * SHARE;
      return done;
    });
  }
}

/** What an ordinary text of this length takes, which is held against nobody. */
function usualMs(text: string): number {
  return 50 + text.length / 100;
}
