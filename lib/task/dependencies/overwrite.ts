/** Passes bytes on with each secret overwritten by as many `x`, so that an archive and its files keep their form. */
export function overwriting(
  secrets: readonly string[],
  write: (bytes: Buffer) => void,
): { write(chunk: Buffer): void; end(): void } {
  const needles = secrets.map((secret) => Buffer.from(secret)).toSorted((a, b) => b.length - a.length);
  // So much of a chunk's end may be the start of a secret.
  const heldBytes = (needles[0]?.length ?? 1) - 1;
  let held = Buffer.alloc(0);
  return {
    write(chunk) {
      const bytes = Buffer.concat([held, chunk]);
      for (const needle of needles) {
        for (let at = bytes.indexOf(needle); at >= 0; at = bytes.indexOf(needle, at + needle.length)) {
          bytes.fill('x', at, at + needle.length);
        }
      }
      const ready = Math.max(0, bytes.length - heldBytes);
      write(bytes.subarray(0, ready));
      held = bytes.subarray(ready);
    },
    end: () => write(held),
  };
}
