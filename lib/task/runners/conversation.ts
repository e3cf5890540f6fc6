import { once } from 'node:events';
import { promisify } from 'node:util';
import { createGzip, gunzip } from 'node:zlib';
import { z } from 'zod';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { parseJsonObject } from '../../util/json.ts';
import { type AnyRunnerName, specOf } from '../../util/settings/runner-names.ts';
import { RUNNERS } from './registry.ts';

/** A CLI's own record of a session. The agent could have written anything into it. */
export interface Session {
  id: string;
  lines: Buffer;
}

const VERSION = 1;
const MAX_SESSION_BYTES = 20 * 1024 * 1024;
const MAX_HEADER_BYTES = 200;
const READ_TIMEOUT_MS = 20_000;
const READ_SESSION = `file=$(find "$HOME/$1" -type f -name "*$2.jsonl" | head -n 1) && exec cat "$file"`;

/** The first line of a conversation. `cli` is the runner's family. The id becomes part of a path and of a command line. */
const Header = z.object({ version: z.literal(VERSION), cli: z.string(), id: z.guid() });

/** Nothing, if the conversation is damaged or is from another family of runners. */
export async function openConversation(
  conversation: Buffer,
  runner: AnyRunnerName,
): Promise<Session | undefined> {
  const maxOutputLength = MAX_HEADER_BYTES + MAX_SESSION_BYTES;
  const bytes = await promisify(gunzip)(conversation, { maxOutputLength }).catch(() => Buffer.alloc(0));
  const headerEnd = bytes.indexOf('\n') + 1;
  const header = Header.safeParse(parseJsonObject(bytes.toString('utf8', 0, headerEnd))).data;
  return header?.cli === specOf(runner).family
    ? { id: header.id, lines: bytes.subarray(headerEnd) }
    : undefined;
}

/** The file is read inside the sandbox, since the agent could have made it a link to a file of the host's. */
export async function takeConversation(
  sandbox: Sandbox,
  runner: AnyRunnerName,
  id: string,
): Promise<Buffer | undefined> {
  const header = Header.safeParse({ version: VERSION, cli: specOf(runner).family, id }).data;
  const { sessions } = RUNNERS[runner];
  if (!header || !sessions) return undefined;
  // Compressed as it comes, so that the whole is never in memory.
  const packer = createGzip();
  const packed = packer.toArray();
  packer.write(`${JSON.stringify(header)}\n`);
  let unfinishedLine: Buffer[] = [];
  let hasLine = false;
  const { ending } = await sandbox
    .run({
      argv: ['sh', '-c', READ_SESSION, 'sh', sessions.folder, id],
      timeoutMs: READ_TIMEOUT_MS,
      maxOutputBytes: MAX_SESSION_BYTES,
      // A CLI that was stopped may have written half a line.
      onBytes(chunk) {
        const end = chunk.lastIndexOf('\n') + 1;
        if (end > 0) {
          for (const part of [...unfinishedLine, chunk.subarray(0, end)]) packer.write(part);
          [unfinishedLine, hasLine] = [[], true];
        }
        unfinishedLine.push(chunk.subarray(end));
      },
      whenReady: async () => void (packer.writableNeedDrain && (await once(packer, 'drain'))),
    })
    .finally(() => packer.end());
  return ending.kind === 'exited' && ending.code === 0 && hasLine ? Buffer.concat(await packed) : undefined;
}
