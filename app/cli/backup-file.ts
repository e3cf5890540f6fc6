import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, rmSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { Piece } from '../../lib/infra/redis/dump.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { linesOf } from './file-lines.ts';

// Gzipped JSON Lines: a header, then pieces. Gzip's own checksum tells a file that is cut short or damaged.

const FORMAT = 'lathe-backup';
const VERSION = 1;

const Label = z.object({ format: z.literal(FORMAT), version: z.int() });
const Header = z.object({
  created_at: z.iso.datetime(),
  /** What the setup page saved. */
  settings: z.record(z.string(), z.string().optional()),
});
export type Header = z.infer<typeof Header>;

/** A file that is there stays until its successor is whole. */
export async function writeBackup(path: string, header: Header, pieces: AsyncIterable<Piece>): Promise<void> {
  async function* lines(): AsyncGenerator<string> {
    yield `${JSON.stringify({ format: FORMAT, version: VERSION, ...header })}\n`;
    for await (const piece of pieces) yield `${JSON.stringify(piece)}\n`;
  }
  const draft = `${path}.${randomUUID()}.part`;
  // At exit, so that Ctrl-C too leaves no file with secrets in it.
  process.once('exit', () => existsSync(draft) && rmSync(draft));
  try {
    await pipeline(lines, createGzip(), createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true }));
    await rename(draft, path);
  } catch (error) {
    throw new UserError(`Cannot write ${path}: ${(error as Error).message.replaceAll(draft, path)}`);
  }
}

export async function readBackup(path: string): Promise<{ header: Header; pieces: AsyncIterable<Piece> }> {
  const records = recordsOf(path);
  const { value: first } = await records.next();
  const label = Label.safeParse(first).data;
  if (!label) throw notABackup(path);
  if (label.version > VERSION)
    throw new UserError(`${path} was made by a later Lathe. Upgrade this one first.`);
  function parsed<T>(schema: z.ZodType<T>, record: unknown): T {
    const { data, error } = schema.safeParse(record);
    if (error) throw new UserError(`${path} is damaged:\n${z.prettifyError(error)}`);
    return data;
  }
  async function* pieces(): AsyncGenerator<Piece> {
    for await (const record of records) yield parsed(Piece, record);
  }
  return { header: parsed(Header, first), pieces: pieces() };
}

async function* recordsOf(path: string): AsyncGenerator<unknown> {
  const gunzip = createGunzip();
  // An error in reading the file ends `gunzip` too, and is reported from there.
  pipeline(createReadStream(path), gunzip).catch(() => {});
  try {
    for await (const line of linesOf(gunzip)) yield JSON.parse(line);
  } catch (error) {
    const { message, syscall } = error as NodeJS.ErrnoException;
    if (syscall) throw new UserError(`Cannot read ${path}: ${message}`);
    if (message === 'incorrect header check') throw notABackup(path);
    // The parser's own words would quote the file, which holds secrets.
    throw new UserError(
      `${path} is cut short or damaged: ${error instanceof SyntaxError ? 'a line is not JSON' : message}.`,
    );
  }
}

function notABackup(path: string): UserError {
  return new UserError(
    `${path} is not a file as \`lathe backup\` writes it. If it was unpacked, gzip it again.`,
  );
}
