/** The answer's body, which fails once the signal aborts. `fetch` holds its own signal weakly by then, and can lose it. */
export function bodyUntil(signal: AbortSignal, { body }: Response): ReadableStream<Uint8Array> | undefined {
  return body?.pipeThrough(new TransformStream(), { signal });
}
