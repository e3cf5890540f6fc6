import { Transform } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '../../lib/domain/intent/refusal.ts';

interface BodyLimits {
  /** Of all bodies together. */
  maxBytes: number;
  timeoutMs: number;
}

/** Room for two of GitHub's largest deliveries. It waits 10 s for an answer, and Enterprise Server 30 s. */
export const BODY_LIMITS: BodyLimits = { maxBytes: 64 * 1024 * 1024, timeoutMs: 30_000 };

/** About what a request takes before its first byte, so that empty ones are bounded too. */
const REQUEST_BYTES = 16 * 1024;

/** Size counts against a body only up to here, or a large delivery would go before many small stalled ones. */
const LARGE_BYTES = 128 * 1024;

interface Upload {
  bytes: number;
  startedAt: number;
  drop(error: Error): void;
}

/**
 * Bounds the memory and time of bodies whose sender is not known until they are whole: webhooks, logins and
 * the setup form. Refusing newcomers when full would let a few stalled senders shut GitHub out, so room is
 * made by dropping the oldest. Small ones, as nearly all deliveries are, age more slowly.
 */
export function limitAnonymousBodies(server: FastifyInstance, { maxBytes, timeoutMs }: BodyLimits): void {
  const uploads = new Set<Upload>();
  let total = 0;

  function count(upload: Upload, bytes: number): void {
    if (!uploads.has(upload)) return;
    upload.bytes += bytes;
    total += bytes;
    while (total > maxBytes) costliest([...uploads]).drop(noRoom());
  }

  server.addHook('preParsing', async (request, reply, payload) => {
    if (request.caller || !hasBody(request)) return payload;
    const counted = new Transform({
      transform(chunk: Buffer, _, done): void {
        count(upload, chunk.length);
        done(null, chunk);
      },
    });
    const upload: Upload = { bytes: 0, startedAt: performance.now(), drop };
    const timer = setTimeout(() => drop(tooSlow(timeoutMs)), timeoutMs).unref();

    function release(): void {
      clearTimeout(timer);
      if (uploads.delete(upload)) total -= upload.bytes;
    }
    function drop(error: Error): void {
      release();
      counted.destroy(error);
    }

    // A route that takes no body has no listener for the error.
    counted.on('error', () => {}).once('end', release);
    reply.raw.once('close', () => {
      release();
      payload.unpipe(counted).resume();
    });
    uploads.add(upload);
    count(upload, REQUEST_BYTES);
    return payload.pipe(counted);
  });
}

function hasBody({ headers }: FastifyRequest): boolean {
  return Number(headers['content-length']) > 0 || 'transfer-encoding' in headers;
}

function costliest(uploads: Upload[]): Upload {
  const now = performance.now();
  const cost = ({ bytes, startedAt }: Upload): number => Math.min(bytes, LARGE_BYTES) * (now - startedAt);
  return uploads.reduce((worst, upload) => (cost(upload) > cost(worst) ? upload : worst));
}

function noRoom(): Error {
  const refusal = new Refusal('UNAVAILABLE', 'Too many bodies are arriving at once. Send this one again.');
  return Object.assign(refusal, { statusCode: 503 });
}

function tooSlow(timeoutMs: number): Error {
  return Object.assign(new Error(`The body did not arrive within ${timeoutMs / 1000} s.`), {
    statusCode: 408,
  });
}
