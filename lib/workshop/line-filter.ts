import { StringDecoder } from 'node:string_decoder';

/** Past these, output is passed on unread, so that a command which only prints costs little. */
const MAX_LINES = 2_000_000;
const MAX_UNFINISHED_LENGTH = 16 * 1024;

/** Takes a command's output as it comes, and gives back the part to keep. */
export interface OutputFilter {
  write(chunk: Buffer): Buffer;
  end(): Buffer;
}

export function lineFilter(keeps: (line: string) => boolean): OutputFilter {
  const decoder = new StringDecoder('utf8');
  let unfinished = '';
  let count = 0;
  return {
    write(chunk) {
      const text = unfinished + decoder.write(chunk);
      const lines = count < MAX_LINES ? text.split('\n') : [text];
      const last = lines.pop() ?? '';
      count += lines.length;
      unfinished = last.length > MAX_UNFINISHED_LENGTH ? '' : last;
      return Buffer.from([...lines.filter((line) => keeps(line)), unfinished ? '' : last].join('\n'));
    },
    end: () => Buffer.from(unfinished && keeps(unfinished) ? unfinished : ''),
  };
}
