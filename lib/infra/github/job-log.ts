import { z } from 'zod';
import { bodyUntil } from './http/body-until.ts';
import { FORBIDDEN, GONE, hasStatus, NOT_FOUND, parseAnswer } from './http/errors.ts';
import type { Scope } from './scope.ts';

export const NO_ACTIONS_PERMISSION = 'the App lacks the permission actions: read';

type Log = { log: string } | { unavailable: string };

const KEPT_BYTES = 1024 * 1024;
const DOWNLOAD_DEADLINE_MS = 60_000;
const EXPIRED = 'the log has expired or was deleted';

const Redirect = z.object({ location: z.url({ protocol: /^https?$/ }) });

export async function jobLog({ api, call, repo }: Scope, job_id: number): Promise<Log> {
  const link = await call(async ({ rest }) => {
    try {
      const request = { redirect: 'manual' } as const;
      const { status, headers } = await rest.actions.downloadJobLogsForWorkflowRun({
        ...repo,
        job_id,
        request,
      });
      return parseAnswer(Redirect, { status, data: headers });
    } catch (error) {
      if (hasStatus(error, FORBIDDEN)) return { unavailable: NO_ACTIONS_PERMISSION };
      if (hasStatus(error, NOT_FOUND, GONE)) return { unavailable: EXPIRED };
      throw error;
    }
  });
  return 'location' in link ? download(link.location, api.deadlineMs ?? DOWNLOAD_DEADLINE_MS) : link;
}

/** The link is signed, so it needs no token and must appear in no message. */
async function download(link: string, deadlineMs: number): Promise<Log> {
  try {
    const signal = AbortSignal.timeout(deadlineMs);
    const answer = await fetch(link, { signal });
    const { ok, status } = answer;
    const body = bodyUntil(signal, answer);
    if (ok && body) return { log: await lastLines(body) };
    await body?.cancel();
    const isGone = status === NOT_FOUND || status === GONE;
    return { unavailable: isGone ? EXPIRED : `the log could not be downloaded (${status})` };
  } catch {
    return { unavailable: 'the download of the log broke off or took too long' };
  }
}

async function lastLines(stream: AsyncIterable<Uint8Array>): Promise<string> {
  let chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > 2 * KEPT_BYTES) {
      // One byte more than is kept shows that there was a cut, and whether it fell between lines.
      size = KEPT_BYTES + 1;
      chunks = [Buffer.concat(chunks).subarray(-size)];
    }
  }
  const bytes = Buffer.concat(chunks).subarray(-KEPT_BYTES - 1);
  if (bytes.length <= KEPT_BYTES) return new TextDecoder().decode(bytes);
  const nextLine = bytes.subarray(0, -1).indexOf('\n') + 1;
  return bytes.toString('utf8', nextLine || 1).replace(/^\uFFFD+/, '');
}
