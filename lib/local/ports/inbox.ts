import { randomUUID } from 'node:crypto';
import { appendFile, type FileHandle, link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import { isUndelivered, Message } from '../../domain/steering/message.ts';
import type { Inbox } from '../../task/pipeline/steer/inbox.ts';
import { ignoreMissing } from '../../util/files.ts';
import { entriesIn } from '../../util/json.ts';

export const POLL_MS = 200;

/** The last line of a file counts. A message is written again when it has been delivered. */
const Entry = z.union([Message, z.object({ closedIn: z.number() })]);
type Entry = z.infer<typeof Entry>;

/**
 * Numbered files, which any process can add to. Only one can make the next: so it is a message, or the mark
 * that segment `closedIn` takes no more.
 */
export class FileInbox implements Inbox {
  readonly #folder: string;
  readonly #leg: number;
  readonly #inOrder: LimitFunction = pLimit(1);

  constructor(folder: string, leg: number) {
    this.#folder = folder;
    this.#leg = leg;
  }

  /** A segment that had closed it before it was cut short leaves it closed. */
  async open(): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const entries = await this.#entries();
    const last = entries.at(-1);
    if (last && 'closedIn' in last && last.closedIn < this.#leg) await rm(this.#fileOf(entries.length - 1));
  }

  /** Gives the message's file. Undefined if the inbox is closed. */
  async add(message: Message): Promise<string | undefined> {
    const entries = await this.#entries();
    if (entries.some((entry) => 'closedIn' in entry)) return undefined;
    return (await this.#create(entries.length, message)) ? this.#fileOf(entries.length) : this.add(message);
  }

  async read(): Promise<Message[]> {
    return (await this.#entries()).filter((entry) => 'id' in entry);
  }

  async waitForMore(count: number, signal: AbortSignal): Promise<Message[] | undefined> {
    for (; !signal.aborted; await sleep(POLL_MS, undefined, { signal }).catch(() => undefined)) {
      const messages = await this.read();
      if (messages.length > count) return messages;
    }
    return undefined;
  }

  onDelivered(id: string): void {
    this.#markDelivered([id]).catch(() => undefined);
  }

  async close(count: number, delivered: string[]): Promise<boolean> {
    await this.#markDelivered(delivered);
    return (await this.#create(count, { closedIn: this.#leg })) || (await this.read()).length === count;
  }

  #markDelivered(ids: string[]): Promise<void> {
    return this.#inOrder(async () => {
      const deliveredAt = new Date().toISOString();
      for (const [index, message] of (await this.read()).entries()) {
        if (ids.includes(message.id) && isUndelivered(message))
          await appendFile(this.#fileOf(index), lineOf({ ...message, deliveredAt }));
      }
    });
  }

  async #entries(from = 0): Promise<Entry[]> {
    const lines = await readFile(this.#fileOf(from), 'utf8').catch(ignoreMissing);
    if (lines === undefined) return [];
    return [Entry.parse(entriesIn(lines, Entry).at(-1)), ...(await this.#entries(from + 1))];
  }

  /** A link appears whole, and only if its name is free. */
  async #create(index: number, entry: Entry): Promise<boolean> {
    const draft = join(this.#folder, `${randomUUID()}.draft`);
    await writeFile(draft, lineOf(entry), { flush: true });
    try {
      await link(draft, this.#fileOf(index));
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      return false;
    } finally {
      await rm(draft, { force: true });
    }
  }

  #fileOf(index: number): string {
    return join(this.#folder, `${index}.jsonl`);
  }
}

/** Of a message's file. It can still be read once its run has ended and removed it. */
export async function wasDelivered(file: FileHandle): Promise<boolean> {
  const { size } = await file.stat();
  const { buffer } = await file.read(Buffer.alloc(size), 0, size, 0);
  return !entriesIn(buffer.toString(), Message).every(isUndelivered);
}

function lineOf(entry: Entry): string {
  return `${JSON.stringify(entry)}\n`;
}
