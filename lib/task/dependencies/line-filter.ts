/** Past these, output is passed on unread, so that a command which only prints costs little. */
const MAX_LINES = 2_000_000;
const MAX_UNFINISHED_BYTES = 16 * 1024;
const NEWLINE = 0x0a;
const NOTHING: Buffer = Buffer.alloc(0);

/** Takes a command's output as it comes, and gives back the part to keep. */
export interface OutputFilter {
  write(chunk: Buffer): Buffer;
  end(): Buffer;
}

/** Each line is decoded by itself: as a slice of a longer string, a line that is kept would keep all of that. */
export function lineFilter(keeps: (line: string) => boolean): OutputFilter {
  let unfinished = NOTHING;
  let count = 0;
  return {
    write(chunk) {
      if (count >= MAX_LINES && unfinished.length === 0) return chunk;
      const bytes = Buffer.concat([unfinished, chunk]);
      let [start, keptBytes] = [0, 0];
      for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
        if (keeps(bytes.toString('utf8', start, end))) {
          if (keptBytes < start) bytes.copyWithin(keptBytes, start, end + 1);
          keptBytes += end + 1 - start;
        }
        start = end + 1;
        count++;
      }
      const waits = count < MAX_LINES && bytes.length - start <= MAX_UNFINISHED_BYTES;
      unfinished = waits ? bytes.subarray(start) : NOTHING;
      return bytes.subarray(0, keptBytes + (waits ? 0 : bytes.copy(bytes, keptBytes, start)));
    },
    end: () => (unfinished.length > 0 && keeps(unfinished.toString()) ? unfinished : NOTHING),
  };
}
